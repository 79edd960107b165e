//! Every path under the home folder that a start-up opens, tests or lists, by `strace`, and whether the cache knows.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use envrig::{Aspect, Options, Rig};

use crate::support::Home;
use crate::support::terminal::Terminal;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Tested,
    Read,
    Listed,
}

/// A path that holds one of these need not be an input, for the reason beside it.
const EXCUSED: &[(&str, &str)] = &[
    ("history", "changes with each command, and sets no variable"),
    ("zcompdump", "zsh's completion dump"),
    (".zwc", "compiled from a file that is an input"),
    ("/_", "a completion function"),
    ("terminfo", "describes terminals"),
    (".inputrc", "binds keys"),
    (".editrc", "binds keys"),
    ("/.local/share/fish", "fish's own notes"),
    ("/.cache/fish", "fish's own notes"),
    ("/fish/completions", "completions"),
    ("/tools/check_for_upgrade.sh", "oh-my-zsh's update check, which a probe must not run"),
    ("/.zsh-update", "the date of that check"),
    ("/powerlevel10k/", "draws the prompt"),
    ("/p10k-dump-", "that theme's own cache"),
    ("/site-packages", "where Python looks for the modules of a program that is written in it"),
    ("/mise/tracked", "mise's notes of the projects that it has seen"),
    ("/mise/trusted-configs", "mise's trust in projects, of which only that in the home folder is watched"),
    ("/mise/ignored-configs", "the same"),
    ("/mise/plugins/", "where each of mise's plugins came from; which there are is watched"),
];

/// Programs that set no variable by what they read there, or whose own search for a repository is no setting.
const EXCUSED_PROGRAMS: [&str; 4] = ["starship", "zoxide", "git", "manpath"];

/// The accesses that the cache would not notice a change of. Those of a program that `why` names are excused, and so
/// is what the start-up writes itself.
pub fn uncovered(home: &Home, strace: &Path) -> Vec<String> {
    // Frameworks build their caches at the first start.
    observe(home, strace);
    let (accesses, rig) = (observe(home, strace), home.builder().refresh_in_background(false).build().unwrap());
    let environment = rig.resolve(&home.path).unwrap();
    let marked: BTreeSet<String> = environment
        .vars()
        .flat_map(|(name, _)| environment.unwatched_programs(name))
        .map(|it| it.into_string().unwrap())
        .collect();
    let listings: Vec<PathBuf> = environment.layers()[0]
        .inputs()
        .filter(|(_, aspect)| *aspect == Aspect::Listing)
        .map(|(path, _)| path)
        .collect();
    let is_listed = |folder: &Path| {
        let is_it = |other: &Path| other.canonicalize().ok() == folder.canonicalize().ok();
        listings.iter().any(|listing| is_it(listing) || listing.parent().is_some_and(is_it))
    };
    // compinit audits the folders around those of `fpath`, and a glob that ignores case lists each on its way.
    let has_completion = accesses.iter().any(|(path, ..)| path.to_string_lossy().contains("zcompdump"));
    let is_on_the_way = |folder: &Path| {
        has_completion && folder != home.path && environment.layers()[0].inputs().any(|it| it.0.starts_with(folder))
    };
    let mut uncovered = BTreeSet::new();
    for (path, access, program) in accesses {
        let is_excused = EXCUSED.iter().any(|(part, _)| path.to_string_lossy().contains(part));
        if is_excused || marked.contains(&program) || EXCUSED_PROGRAMS.contains(&program.as_str()) {
            continue;
        }
        if !(if access == Access::Listed {
            is_listed(&path) || program == "zsh" && is_on_the_way(&path)
        } else {
            notices_a_change(&rig, home, &path, access)
        }) {
            uncovered.insert(format!("{access:?} by {program}: {}", path.display()));
        }
    }
    uncovered.into_iter().collect()
}

/// Changes the path as far as that access could see, asks the cache, and puts it back.
fn notices_a_change(rig: &Rig, home: &Home, path: &Path, access: Access) -> bool {
    let misses = || rig.cached(&home.path, &Options::new().project(false)).unwrap().is_none();
    if misses() {
        rig.resolve(&home.path).unwrap();
    }
    assert!(!misses(), "the cache misses with no change");
    if let (Access::Read, Ok(content)) = (access, fs::read(path)) {
        let (original, time) = (fs::File::open(path).unwrap(), fs::metadata(path).unwrap().modified().unwrap());
        let Ok(()) = fs::write(path, [&content[..], b"\n"].concat()) else { return true };
        let noticed = misses();
        fs::write(path, content).unwrap();
        original.set_modified(time).unwrap();
        return noticed;
    }
    if path.symlink_metadata().is_ok() {
        let Ok(()) = fs::rename(path, home.root.path().join("aside")) else { return true };
        let noticed = misses();
        fs::rename(home.root.path().join("aside"), path).unwrap();
        return noticed;
    }
    let first_missing = path.ancestors().take_while(|it| it.symlink_metadata().is_err()).last().unwrap();
    // Below a file, nothing can appear.
    let Ok(()) = fs::create_dir_all(path) else { return true };
    let noticed = misses();
    fs::remove_dir_all(first_missing).unwrap();
    noticed
}

/// Runs the start-up in a real terminal. Each access comes with the name of the program that made it.
fn observe(home: &Home, strace: &Path) -> BTreeSet<(PathBuf, Access, String)> {
    let (log, shell) = (home.root.path().join("strace"), &home.env["SHELL"]);
    let mut command = home.command(strace);
    command.args(["-f", "-y", "-qq", "-s", "4096", "-e", "trace=%file,%process,getdents64", "-o"]).arg(&log).arg(shell);
    let mut terminal = Terminal::open(command.args(["-l", "-i", "-c", "echo READY; /bin/sleep 600"]));
    terminal.wait_until(|shown| shown.contains("READY"));
    let text = String::from_utf8_lossy(&fs::read(log).unwrap()).into_owned();
    for pid in home.processes() {
        let _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
    }
    parse(&text, &home.path)
}

/// What is known of a process: its program and its folder.
type Process = (String, PathBuf);

fn parse(log: &str, home: &Path) -> BTreeSet<(PathBuf, Access, String)> {
    let lines = || log.lines().filter_map(|line| line.split_once(' ')).map(|(pid, call)| (pid, call.trim_start()));
    let forks = lines()
        .filter(|(_, call)| ["clone", "fork"].iter().any(|name| call.split(['(', '>']).next().unwrap().contains(name)));
    let parents: HashMap<&str, &str> = forks.filter_map(|(pid, call)| Some((call.rsplit_once("= ")?.1, pid))).collect();
    let mut processes: HashMap<&str, Process> = HashMap::new();
    let (mut accesses, mut written) = (BTreeSet::new(), BTreeSet::new());
    for (pid, call) in lines() {
        let inherited = parents.get(pid).and_then(|parent| processes.get(parent)).cloned();
        let (program, folder) = processes.entry(pid).or_insert(inherited.unwrap_or((String::new(), home.to_owned())));
        let Some((name, arguments)) = call.split_once('(') else { continue };
        let descriptor = arguments.split(',').next().and_then(|first| first.split_once('<')?.1.strip_suffix('>'));
        let named = arguments.split('"').nth(1).filter(|path| !path.is_empty());
        let base = descriptor.map_or(folder.as_path(), Path::new);
        let path: PathBuf = base.join(named.unwrap_or_default()).components().collect();
        let access = match name {
            "getdents64" => Access::Listed,
            _ if named.is_none() => continue,
            "chdir" if !call.contains("= -1") => {
                *folder = path;
                continue;
            }
            "execve" if !call.contains("= -1") => {
                *program = path.file_name().unwrap().to_string_lossy().into_owned();
                Access::Read
            }
            "open" | "openat" if call.contains("O_RDONLY") && !call.contains("O_DIRECTORY") => Access::Read,
            "open" | "openat" if call.contains("O_RDONLY") => Access::Tested,
            _ if ["stat", "access", "readlink", "execve", "chdir"].iter().any(|test| name.contains(test)) => {
                Access::Tested
            }
            _ => {
                written.extend(arguments.split('"').skip(1).step_by(2).map(|path| base.join(path)));
                continue;
            }
        };
        // A program that walks a folder looks at each name in it, which its listing stands for.
        let is_in_a_walk =
            access == Access::Tested && accesses.contains(&(path.with_file_name(""), Access::Listed, program.clone()));
        if path.starts_with(home)
            && (path != home || access == Access::Listed)
            && !is_in_a_walk
            && !path.iter().any(|part| part == "..")
        {
            accesses.insert((path, access, program.clone()));
        }
    }
    accesses.retain(|(path, ..)| !written.contains(path));
    accesses
}
