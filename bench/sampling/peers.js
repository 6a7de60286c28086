// Prints a node peer's examples per CPU-second: `peers.js NAME`, with JSON rules as input.

const rules = Object.entries(JSON.parse(require("fs").readFileSync(0, "utf8")));

const peers = {
  tracery() {
    const raw = rules.map(([name, texts]) => [name, texts.map((t) => t.replace(/[{}]/g, "#"))]);
    const grammar = require("tracery-grammar").createGrammar(Object.fromEntries(raw));
    return () => Array.from({ length: 200 }, () => grammar.flatten("#start#")).length;
  },
  chatito() {
    const chatito = require("chatito/dist/main");
    const aliases = rules.map(([name, texts]) =>
      [`~[${name}]`, ...texts.map((t) => "    " + t.replace(/\{(\w+)\}/g, "~[$1]"))].join("\n"));
    const text = ["%[example]('training': '2000')\n    ~[start]", ...aliases].join("\n\n") + "\n";
    const ast = chatito.astFromString(text);
    return async () => {
      let count = 0;
      await chatito.datasetFromAST(ast, () => count++);
      return count;
    };
  },
};

async function rate(draw) {
  const start = process.cpuUsage();
  const seconds = () => Object.values(process.cpuUsage(start)).reduce((a, b) => a + b) / 1e6;
  let count = 0;
  while (seconds() < 0.5) count += await draw();
  return count / seconds();
}

(async () => {
  const draw = peers[process.argv[2]]();
  await rate(draw); // Lets the compiler warm up.
  console.log(await rate(draw));
})();
