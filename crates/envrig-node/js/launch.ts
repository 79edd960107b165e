/** What Electron and VS Code set for their own processes. It would make another Electron app start as Node. */
const ELECTRONS_OWN =
  /^(ELECTRON_|VSCODE_(?!PORTABLE$|GIT_|SHELL_LOGIN$|ENV_)|(CHROME_DESKTOP|ORIGINAL_XDG_CURRENT_DESKTOP)$)/;

/** The variables to start from. A worker has its own `process.env`, so the addon cannot read them itself. */
export function launch(): NodeJS.ProcessEnv {
  const env = { ...process.env };
  if (process.versions.electron === undefined && env.ELECTRON_RUN_AS_NODE === undefined) return env;
  if (env.ORIGINAL_XDG_CURRENT_DESKTOP) env.XDG_CURRENT_DESKTOP = env.ORIGINAL_XDG_CURRENT_DESKTOP;
  for (const name of Object.keys(env)) {
    if (ELECTRONS_OWN.test(name)) delete env[name];
  }
  return env;
}
