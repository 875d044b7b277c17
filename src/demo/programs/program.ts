export interface Program {
  name: string;
  /** Other names that it has on PATH. */
  aliases?: string[];
  debianPackage: string;
  /** Where the Debian package puts it, given the folder that stands for `/`. */
  debianFolders(root: string): string[];
  release?: Release;
  /** Completes "Install it with …". */
  installHint: string;
}

/** A gzipped tar archive with one top folder, which holds the program. */
export interface Release {
  url: string;
  sha256: string;
}
