/** What a site may set before its first example is used. */

import type { ToolchainOptions } from 'tabcc';

export const toolchainOptions: ToolchainOptions = {};

/** Gives every example a course's headers and libraries, limits, a seed, or a base URL for the assets. */
export function configureExamples(options: ToolchainOptions): void {
  Object.assign(toolchainOptions, options);
}
