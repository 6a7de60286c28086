// Starts `genc lsp` for .gen files.
const { window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async () => {
  const command = workspace.getConfiguration("genc").get("path");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "gen" }));
  client = new LanguageClient("genc", "genc", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    window.showErrorMessage(
      `Could not start \`${command} lsp\`. Install genc with its lsp extra, or set genc.path.`,
    );
  }
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
