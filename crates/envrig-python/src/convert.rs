//! Between Python's objects and [`Value`]. Text is encoded as `os.environ` does it, so no byte is lost.

use std::ffi::OsString;
use std::path::PathBuf;

use envrig_bindings::{Failure, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString};

use crate::{Object, raising};

/// The options, a list in them, and its items.
const DEEPEST: usize = 3;

pub fn from_python(object: &Object<'_>) -> PyResult<Value> {
    nested(object, 1)
}

fn nested(object: &Object<'_>, depth: usize) -> PyResult<Value> {
    if object.is_none() {
        return Ok(Value::Null);
    }
    if let Ok(flag) = object.cast::<PyBool>() {
        return Ok(Value::Bool(flag.is_true()));
    }
    if object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>() {
        return Ok(Value::Float(object.extract().unwrap_or(f64::INFINITY)));
    }
    if let Some(text) = text(object)? {
        return Ok(Value::Text(text));
    }
    if depth < DEEPEST {
        if let Ok(mapping) = object.cast::<PyMapping>() {
            let mut fields = Vec::new();
            for item in mapping.items()? {
                let (name, value): (Object, Object) = item.extract()?;
                let Some(name) = text(&name)? else { return refuse(&name) };
                fields.push((name, nested(&value, depth + 1)?));
            }
            return Ok(Value::Map(fields));
        }
        if !object.is_instance_of::<PyByteArray>()
            && let Ok(items) = object.try_iter()
        {
            return items.map(|item| nested(&item?, depth + 1)).collect::<PyResult<_>>().map(Value::List);
        }
    }
    refuse(object)
}

/// A `str`, `bytes` or a path.
fn text(object: &Object<'_>) -> PyResult<Option<OsString>> {
    #[cfg(unix)]
    if let Ok(bytes) = object.cast::<PyBytes>() {
        return Ok(Some(std::os::unix::ffi::OsStringExt::from_vec(bytes.as_bytes().to_vec())));
    }
    if !object.is_instance_of::<PyString>() && !object.is_instance_of::<PyBytes>() && !object.hasattr("__fspath__")? {
        return Ok(None);
    }
    // Python's own error would hold the whole text.
    match object.extract::<PathBuf>() {
        Ok(path) => Ok(Some(path.into())),
        Err(_) => raising(object.py(), Err(Failure::invalid("an argument is text that this system cannot encode"))),
    }
}

fn refuse<T>(object: &Object<'_>) -> PyResult<T> {
    let message = format!("no argument takes a {} there", object.get_type().name()?);
    raising(object.py(), Err(Failure::invalid(message)))
}

pub fn to_python(py: Python<'_>, value: Value) -> PyResult<Object<'_>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Integer(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::List(items) => {
            let list = PyList::empty(py);
            for item in items {
                list.append(to_python(py, item)?)?;
            }
            Ok(list.into_any())
        }
        Value::Map(fields) => {
            let dict = PyDict::new(py);
            for (name, value) in fields {
                dict.set_item(name, to_python(py, value)?)?;
            }
            Ok(dict.into_any())
        }
    }
}
