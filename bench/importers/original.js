// Prints COUNT sentences of a Tracery or Chatito grammar as JSON Lines, made by the tool itself.
const fs = require("node:fs");
const path = require("node:path");

const [format, file, count] = process.argv.slice(2);
const print = (example) => process.stdout.write(JSON.stringify(example) + "\n");

function tracery() {
  const tool = require("tracery-grammar");
  console.log = () => {}; // Its `firstS` modifier logs.
  for (let drawn = 0; drawn < count; drawn++) {
    const grammar = tool.createGrammar(JSON.parse(fs.readFileSync(file, "utf8")));
    grammar.addModifiers(tool.baseEngModifiers);
    print({ text: grammar.flatten("#origin#") });
  }
}

async function chatito() {
  const tool = require("chatito/dist/main");
  const read = (from, to) => {
    const filePath = path.resolve(path.dirname(from), to);
    return { filePath, dsl: fs.readFileSync(filePath, "utf8") };
  };
  const tree = tool.astFromString(fs.readFileSync(file, "utf8"));
  const definitions = tool.definitionsFromAST(tree, read, path.resolve(file));
  const intents = Object.values(definitions.Intent);
  for (let drawn = 0; intents.length && drawn < count; drawn++) {
    const intent = intents[drawn % intents.length];
    const tokens = await tool.getVariationsFromEntity(intent, definitions, false, new Map());
    const slots = tokens.filter((token) => token.slot).map((token) => [token.slot, token.value]);
    const text = tokens.map((token) => token.value).join("");
    print({ text: text.replace(/\s+/g, " ").trim(), target: intent.key, slots });
  }
}

({ tracery, chatito })[format]();
