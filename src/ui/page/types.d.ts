// What the server answers. The Rust side is in `../api` and `../../output`.

export interface About {
  version: string;
  home: string;
  folder: string;
  separator: string;
  has_project: boolean;
  pane_limit: number;
}

export interface Diagnostic {
  code: string;
  message: string;
  fix: string | null;
  failure: boolean;
}

export interface Place {
  file: string;
  line: number | null;
}

export interface Origin {
  layer: string;
  location: Place | null;
  caller: Place | null;
}

export interface Cause {
  origin: Origin;
  effect: string;
  value: string | null;
  reason: string | null;
  wins: boolean;
}

export interface Variable {
  name: string;
  is_set: boolean;
  /** Null while values are hidden. */
  value: string | null;
  causes: Cause[];
  /** Programs that had a part in the value, and whose inputs envrig cannot see. */
  unwatched_programs?: string[];
  /** Whether it came from the terminal that started the server, so that a new one may lack it. */
  only_here?: boolean;
}

export interface EnvironmentReport {
  enabled: boolean;
  path_source: string;
  settings_file: string;
  forwarded: Variable[];
  held_back: Variable[];
  inherited: Variable[];
  deny: string[];
  deny_elsewhere: string[];
  pass: string[];
  built_in_deny: { pattern: string; reason: string }[];
  diagnostics: Diagnostic[];
}

export interface PatternPreview {
  matches: string[];
  removes_path: boolean;
  error: string | null;
}

export interface ProjectFile {
  path: string;
  layer: string;
  trust: string;
}

export interface Review {
  revision: string;
  files: { path: string; text: string; note: string | null }[];
}

export interface LayerCounts {
  name: string;
  set: number;
  unset: number;
  denied: number;
  failed: boolean;
  checked_at: number | null;
}

export interface Project {
  folders: string[];
  files: ProjectFile[];
  notes: Diagnostic[];
}

export interface PathEntry {
  folder: string;
  origin: Origin;
  well_known: boolean;
  exists: boolean;
  only_here: boolean;
}

export interface FolderReport {
  folder: string;
  project: Project;
  revision: string;
  loading: boolean;
  shell_enabled: boolean;
  repeated: string[];
  layers: LayerCounts[];
  variables: Variable[];
  path: PathEntry[];
  diagnostics: Diagnostic[];
}

export interface Checkup {
  findings: (Diagnostic & { in_this_launch: boolean; in_bare_launch: boolean })[];
}

export interface Cost {
  location: Place;
  via: Place | null;
  seconds: number;
}

export interface Profile {
  shell: string | null;
  total_seconds: number;
  lines: Cost[];
  files: Cost[];
  diagnostics: Diagnostic[];
}

export interface Summary {
  toml: string;
  markdown: string;
}

export interface Shell {
  name: string;
  path: string;
  version: string | null;
  integration: boolean;
}

export interface Shells {
  shells: Shell[];
  automatic: Shell;
  chosen: Shell;
  setting: string | null;
  diagnostics: Diagnostic[];
}

export interface IdentityColors {
  border: string;
  text: string;
}

export interface PaneReport {
  id: string;
  shell: string;
  folder: string;
  machine: string | null;
  identity: { id: string; light: IdentityColors | null; dark: IdentityColors | null } | null;
  complaint: string | null;
  ended: string | null;
  loading: boolean;
  diagnostics: Diagnostic[];
}

/** The answer of each route under `/api/`. */
export interface Routes {
  about: About;
  env: EnvironmentReport;
  "env/reload": { diagnostics: Diagnostic[] };
  "settings/shell-layer": object;
  "settings/deny": object;
  "settings/deny/preview": { patterns: PatternPreview[] };
  "settings/default-shell": object;
  folder: FolderReport;
  "folder/files": Review;
  "folder/allow": { diagnostics: Diagnostic[] };
  "folder/deny": { diagnostics: Diagnostic[] };
  "folder/evaluate": object;
  "folder/complete": { folders: string[] };
  doctor: Checkup;
  profile: Profile;
  "profile/inputs": { revision: string };
  summary: Summary;
  shells: Shells;
  panes: { panes: PaneReport[] };
  "panes/open": PaneReport;
  "panes/close": object;
}

export interface View {
  element: HTMLElement;
  /** Asks the server again. Called when the view is shown, and on each change while it is. */
  refresh(): void;
}

export type Child = Node | string | false | null | undefined | Child[];
