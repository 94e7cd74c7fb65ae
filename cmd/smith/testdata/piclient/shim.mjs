// Pi's client starts its agent with node.
process.execve(process.env.SMITH, ["smith", ...process.argv.slice(2)], process.env);
