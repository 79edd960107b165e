//! The shell's variables and arguments, as far as they can be followed from outside.

use rustc_hash::FxHashMap;

use super::Bytes;

/// Bounds the values of one variable, and the expansions of one word.
pub(super) const MOST: usize = 256;
/// No path is longer.
pub(super) const LONGEST: usize = 4096;

/// A set of the programs whose inputs are unknown, a bit for each.
pub(super) type Opaque = u64;

/// All that a variable or an argument may be. The items of a list count as possibilities.
#[derive(Clone, Default)]
pub(super) struct Value {
    pub options: Vec<Bytes>,
    /// It may be something else too.
    pub is_open: bool,
    /// The programs that it came from.
    pub opaque: Opaque,
}

impl Value {
    pub fn of(text: &[u8]) -> Self {
        Self::any_of([text])
    }

    pub fn any_of<T: AsRef<[u8]>>(options: impl IntoIterator<Item = T>) -> Self {
        let mut value = Self::default();
        for option in options {
            value.add(option.as_ref());
        }
        value
    }

    pub fn unknown() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    pub fn add(&mut self, option: &[u8]) {
        if option.len() > LONGEST || self.options.iter().any(|known| known == option) {
            return;
        }
        if self.options.len() < MOST {
            self.options.push(option.to_vec());
        } else {
            self.is_open = true;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for option in &other.options {
            self.add(option);
        }
        self.is_open |= other.is_open;
        self.opaque |= other.opaque;
    }
}

/// The latest call of one function, or the latest reading of one file.
#[derive(Default)]
struct Frame {
    caller: Bytes,
    arguments: Vec<Value>,
    locals: FxHashMap<Bytes, Value>,
}

/// Frames are known by their names, not by a stack: the steps of a pipeline's processes arrive mixed.
#[derive(Default)]
pub(super) struct Scope {
    globals: FxHashMap<Bytes, Value>,
    frames: FxHashMap<Bytes, Frame>,
    /// The function or the file that is running.
    pub current: Bytes,
}

impl Scope {
    /// Notes a call from the current frame.
    pub fn call(&mut self, name: &[u8], arguments: Vec<Value>) {
        if name != self.current {
            self.frames
                .insert(name.to_vec(), Frame { caller: self.current.clone(), arguments, locals: FxHashMap::default() });
        } else if let Some(frame) = self.frames.get_mut(name) {
            // A function that calls itself shares one frame, which has the possibilities of both.
            frame.arguments.resize(frame.arguments.len().max(arguments.len()), Value::default());
            for (known, new) in frame.arguments.iter_mut().zip(&arguments) {
                known.merge(new);
            }
        }
    }

    pub fn arguments(&mut self) -> &mut Vec<Value> {
        &mut self.frames.entry(self.current.clone()).or_default().arguments
    }

    /// The frame that has `name` as its own: the current one, or one that led to it.
    fn owner(&self, name: &[u8]) -> Option<&Bytes> {
        let mut at = &self.current;
        for _ in 0..16 {
            let frame = self.frames.get(at)?;
            if frame.locals.contains_key(name) {
                return Some(at);
            }
            at = &frame.caller;
        }
        None
    }

    pub fn is_local(&self, name: &[u8]) -> bool {
        self.owner(name).is_some()
    }

    /// `None` for a name that was never seen set.
    pub fn get(&self, name: &[u8]) -> Option<Value> {
        let arguments = || self.frames.get(&self.current).map_or(&[][..], |frame| &frame.arguments);
        if let Some(number @ 1..) = super::number(name) {
            return arguments().get(number as usize - 1).cloned();
        }
        if matches!(name, b"@" | b"*" | b"argv") {
            let mut all = Value::default();
            for argument in arguments() {
                all.merge(argument);
            }
            return Some(all);
        }
        self.variable(name).cloned()
    }

    pub fn variable(&self, name: &[u8]) -> Option<&Value> {
        match self.owner(name) {
            Some(owner) => self.frames[owner].locals.get(name),
            None => self.globals.get(name),
        }
    }

    /// The place of a variable's value. `declares` makes it the current frame's own.
    pub fn slot(&mut self, name: &[u8], declares: bool) -> &mut Value {
        let owner = if declares { Some(self.current.clone()) } else { self.owner(name).cloned() };
        let variables = match owner {
            Some(owner) => &mut self.frames.entry(owner).or_default().locals,
            None => &mut self.globals,
        };
        variables.entry(name.to_vec()).or_default()
    }

    /// What a program that is started now may see.
    pub fn for_child(&self) -> Self {
        let mut globals = self.globals.clone();
        globals.extend(self.frames.get(&self.current).into_iter().flat_map(|frame| frame.locals.clone()));
        Self { globals, ..Self::default() }
    }
}
