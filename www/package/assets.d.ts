/** The build writes this module, from the files in `dist/assets`. */

export interface BuiltAsset {
  /** Where it is, unless a base URL is given. A bundler may have moved and renamed it. */
  url: URL;
  file: string;
  size: number;
}

export const version: string;
export const assets: Record<string, BuiltAsset>;
