// Build this plugin with
//
//     cargo build --release --target wasm32-unknown-unknown
//     cp target/wasm32-unknown-unknown/release/plugin.wasm .
//
// `smith plugin docs wasm` is the guide, and `smith plugin docs api` the reference.
// To reach anything outside the plugin, list the capabilities in plugin.json.

#[macro_use]
mod smith;
use smith::*;

const PARAMETERS: &str = r#"{ "type": "object", "properties": { "who": { "type": "string" } }, "required": ["who"] }"#;

table! { Greeting { who "who": String, } }

/// smith calls this as the plugin loads.
fn load(smith: &Call) -> Result<()> {
    smith.register_tool(ToolSpec {
        name: "greet".into(),
        description: "Greets someone by name.".into(),
        parameters: FromValue::from_value(smith.json_decode(PARAMETERS.as_bytes())?)?,
        read_only: Some(true),
        execute: Function::new(|_, args: Greeting| Ok(greet(&args.who))),
        ..Default::default()
    })?;

    smith.register_command(CommandSpec {
        name: "greet".into(),
        description: Some("Say hello".into()),
        handler: Some(Function::new(|_, who: String| Ok(greet(if who.is_empty() { "you" } else { &who })))),
        ..Default::default()
    })?;
    Ok(())
}

fn greet(who: &str) -> String {
    format!("Hello, {who}!")
}
