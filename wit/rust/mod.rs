//! The library for a smith plugin in Rust. `api.rs` has a method of [`Call`] for each function in the reference.
//!
//! Every call starts from the memory that loading left, so a variable that a call changes is not seen by the next.
//! What must last belongs in [`Call::state_set`].
#![allow(dead_code)]

#[macro_use]
mod value;
mod api;
pub use api::*;
pub use value::*;

use std::cell::{Cell, RefCell};

mod abi {
    wit_bindgen::generate!({ path: "smith-plugin.wit" });
    use super::Exports;
    export!(Exports);
}
use abi::smith::plugin::host::{Node, Scope};

/// `Failure` is to be expected, as a missing file is, and a tool's reaches the model as it is. `Error` is a mistake.
pub use abi::smith::plugin::host::Fault;
pub type Result<T> = std::result::Result<T, Fault>;

/// The ctx of a callback.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Context(u32);

/// One run of the plugin's code.
pub struct Call<'a> {
    scope: &'a Scope,
    /// It is not valid while the plugin loads.
    pub ctx: Context,
}

impl Call<'_> {
    /// Runs any entry of the API by its name in the reference, such as "fs.read".
    pub fn invoke<R: FromValue>(&self, entry: &str, args: &[&dyn ToValue]) -> Result<R> {
        let mut nodes = Vec::new();
        args.iter().for_each(|arg| lower(arg.to_value(), &mut nodes));
        R::from_value(lift(self.scope.invoke(entry, &nodes)?).pop().unwrap_or_default())
    }
}

/// A function that smith can call. It must be made while the plugin loads, since nothing outlasts a later call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Function(u32);

type Callback = &'static dyn Fn(&Call, Vec<Value>) -> Result<Value>;

thread_local! {
    static FUNCTIONS: RefCell<Vec<Callback>> = const { RefCell::new(Vec::new()) };
    static LOADED: Cell<bool> = const { Cell::new(false) };
}

impl Function {
    /// Makes a function of one argument. For none, take `()`.
    pub fn new<A: FromValue, R: ToValue>(f: impl Fn(&Call, A) -> Result<R> + 'static) -> Self {
        Self::with_args(move |call, args| {
            let arg = A::from_value(args.into_iter().next().unwrap_or_default())?;
            Ok(f(call, arg)?.to_value())
        })
    }

    /// Makes a function of any number of arguments.
    pub fn with_args(f: impl Fn(&Call, Vec<Value>) -> Result<Value> + 'static) -> Self {
        assert!(!LOADED.get(), "a Function must be made while the plugin loads");
        FUNCTIONS.with_borrow_mut(|functions| {
            functions.push(Box::leak(Box::new(f)));
            Function(functions.len() as u32)
        })
    }
}

struct Exports;

impl abi::Guest for Exports {
    fn load(scope: &Scope) -> Result<Vec<Node>> {
        crate::load(&Call { scope, ctx: Context(0) })?;
        LOADED.set(true);
        Ok(Vec::new())
    }

    fn call(scope: &Scope, function: u32, args: Vec<Node>) -> Result<Vec<Node>> {
        let mut args = lift(args);
        let ctx = Context::from_value(args.pop().unwrap_or_default())?;
        let callback = FUNCTIONS.with_borrow(|functions| functions[function as usize - 1]);
        let mut nodes = Vec::new();
        lower(callback(&Call { scope, ctx }, args)?, &mut nodes);
        Ok(nodes)
    }
}

fn lower(value: Value, nodes: &mut Vec<Node>) {
    match value {
        Value::Nothing | Value::Function(Function(0)) => nodes.push(Node::Nothing),
        Value::Boolean(truth) => nodes.push(Node::Boolean(truth)),
        Value::Number(number) => nodes.push(Node::Number(number)),
        Value::Integer(digits) => nodes.push(Node::Integer(digits)),
        Value::Text(bytes) => nodes.push(Node::Text(bytes)),
        Value::Function(Function(number)) => nodes.push(Node::Function(number)),
        Value::Context(Context(number)) => nodes.push(Node::Context(number)),
        Value::List(items) => {
            nodes.push(Node::Items(items.len() as u32));
            items.into_iter().for_each(|item| lower(item, nodes));
        }
        Value::Table(fields) => {
            nodes.push(Node::Fields(fields.len() as u32));
            for (name, field) in fields {
                nodes.push(Node::Text(name.into_bytes()));
                lower(field, nodes);
            }
        }
    }
}

fn lift(nodes: Vec<Node>) -> Vec<Value> {
    let mut rest = nodes.into_iter();
    std::iter::from_fn(|| next(&mut rest)).collect()
}

fn next(rest: &mut impl Iterator<Item = Node>) -> Option<Value> {
    Some(match rest.next()? {
        Node::Nothing => Value::Nothing,
        Node::Boolean(truth) => Value::Boolean(truth),
        Node::Number(number) => Value::Number(number),
        Node::Integer(digits) => Value::Integer(digits),
        Node::Text(bytes) => Value::Text(bytes),
        Node::Function(number) => Value::Function(Function(number)),
        Node::Context(number) => Value::Context(Context(number)),
        Node::Items(count) => Value::List((0..count).map_while(|_| next(rest)).collect()),
        Node::Fields(count) => Value::Table(
            (0..count).map_while(|_| Some((String::from_value(next(rest)?).ok()?, next(rest)?))).collect(),
        ),
    })
}
