// Prints a node peer's examples per CPU-second: `peers.js NAME`, with JSON rules as input.

const rules = Object.entries(JSON.parse(require("fs").readFileSync(0, "utf8")));

const peers = {
  tracery() {
    const raw = rules.map(([name, texts]) => [name, texts.map((t) => t.replace(/[{}]/g, "#"))]);
    const grammar = require("tracery-grammar").createGrammar(Object.fromEntries(raw));
    // Tracery keeps every node that it has expanded until `clearState`. Clearing has a cost too,
    // so it gets its best interval.
    return [1, 10, 100].map((interval) => () => {
      for (let drawn = 1; drawn <= 200; drawn++) {
        grammar.flatten("#start#");
        if (drawn % interval === 0) grammar.clearState();
      }
      return 200;
    });
  },
  chatito() {
    const chatito = require("chatito/dist/main");
    chatito.config.defaultDistribution = "even"; // By default it favours the longer sentences.
    const aliases = rules.map(([name, texts]) =>
      [`~[${name}]`, ...texts.map((t) => "    " + t.replace(/\{(\w+)\}/g, "~[$1]"))].join("\n"));
    const definitions = chatito.definitionsFromAST(chatito.astFromString(aliases.join("\n\n") + "\n"));
    const cache = new Map();
    // Its function for one draw, as `datasetFromAST` also works to avoid repeats.
    const draw = () =>
      chatito.getVariationsFromEntity(definitions.Alias.start, definitions, false, cache);
    return [async () => {
      for (let drawn = 0; drawn < 100; drawn++) (await draw()).map((token) => token.value).join("");
      return 100;
    }];
  },
};

async function rate(draw, duration) {
  const start = process.cpuUsage();
  const seconds = () => Object.values(process.cpuUsage(start)).reduce((a, b) => a + b) / 1e6;
  let count = 0;
  while (seconds() < duration) count += await draw();
  return count / seconds();
}

(async () => {
  const ways = peers[process.argv[2]]();
  await rate(ways[0], 0.4); // Lets the compiler warm up.
  const rates = [];
  for (const draw of ways) rates.push(await rate(draw, 0.2));
  console.log(Math.max(...rates));
})();
