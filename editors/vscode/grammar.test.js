// Tokenises with the engine that VS Code itself uses.
const assert = require("node:assert");
const { readFileSync } = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const wasm = readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const loading = new textmate.Registry({
  onigLib: oniguruma.loadWASM(wasm).then(() => oniguruma),
  loadGrammar: async () => require("./gen.tmLanguage.json"),
}).loadGrammar("source.gen");

const CASES = [
  ['model = "sedan"  # a rule', { model: "entity.name.function", "# a rule": "comment" }],
  ["model lstm { hidden = 20 }", { model: "storage.type", lstm: "entity.name.type" }],
  ["fixed seed size ~ normal(2)", { fixed: "storage.modifier", seed: "storage.type" }],
  ["hi by style = let n ~ x  city@from.city -> n", { by: "keyword", "@from.city": "entity" }],
  ['use "lexicon.gen" as lex', { use: "keyword", as: "keyword", "lexicon.gen": "string" }],
  [
    `a = "# {{ {join(xs[1:], "}")} {p.if:.2f} {f('x')}" | true`,
    { "# ": "string", "{{": "constant", join: "support", ":.2f": "storage", true: "constant" },
  ],
  ['a = "never {closed', { closed: "variable" }],
];

for (const [line, expected] of CASES) {
  test(line, async () => {
    const { tokens, ruleStack } = (await loading).tokenizeLine(line, textmate.INITIAL);
    for (const [text, scope] of Object.entries(expected)) {
      const token = tokens.find((each) => line.slice(each.startIndex, each.endIndex) === text);
      assert.ok(token?.scopes.at(-1).startsWith(scope), `${text}: ${token?.scopes}`);
    }
    assert.equal(ruleStack.depth, 1, "the next line starts outside any string");
  });
}
