// What the page and the engine say to each other. Coordinates are the data's own.

/**
 * @typedef {number[]} Point
 * @typedef {number[][][]} Cells Each cluster's rings, as x, y, x, y...
 * @typedef {{tool: string, radius: number, path: Point[]}} Stroke
 * @typedef {(question: string, request: Record<string, unknown>, content?: Blob) => Promise<any>} Ask
 * @typedef {{title: string, caption: string, state: Partial<State>}} Lesson
 * @typedef {{presets: Record<string, number>, lessons: Record<string, Lesson>, largestFile: number, hasFile: boolean}} Menu
 */

/**
 * @typedef {object} State Everything that a view depends on.
 * @property {string} data
 * @property {number} n
 * @property {number[]} columns
 * @property {boolean | null} scale
 * @property {Stroke[]} strokes
 * @property {string} method
 * @property {string} versus The method beside it, if any.
 * @property {number} k
 * @property {string} seeding
 * @property {number} seed
 * @property {boolean} search
 * @property {string} kernel
 * @property {number | null} bandwidth
 * @property {Point[] | null} start
 * @property {number} step
 * @property {string[]} layers
 * @property {string} lesson
 */

/**
 * @typedef {object} Frame One step. Strings of numbers are base64.
 * @property {number} step
 * @property {number} count Steps known so far.
 * @property {boolean} done Whether those are all.
 * @property {number} k
 * @property {string} phase
 * @property {string} text
 * @property {string} measure
 * @property {number | null} cost
 * @property {(number | null)[]} costs
 * @property {number | null} bound
 * @property {number | null} radius
 * @property {number | null} witness
 * @property {number[] | null} region
 * @property {Point[] | null} centers
 * @property {Point[][]} trail
 * @property {number[][][] | null} ellipses
 * @property {Cells} [cells]
 * @property {Cells[]} [glide] The cells on the way here from the step before.
 * @property {number[][]} [dual]
 * @property {number[][]} [bisectors] A point and a normal.
 * @property {number[][]} [circles]
 * @property {number[][]} [faces] Walls in space, as x, y, z, x, y, z...
 * @property {string | null} labels
 * @property {string | null} links
 * @property {string} key Of the points.
 * @property {string | null} points Left out if the page has them.
 * @property {Point[]} box The lowest corner and the highest.
 * @property {Point[]} plane The same before any lift.
 * @property {string[]} axes
 * @property {boolean} scaled
 * @property {string[]} notes
 * @property {{name: string, columns: string[]} | null} [file]
 */

/**
 * @typedef {object} Scene A frame, unpacked.
 * @property {Frame} frame
 * @property {Float64Array} points
 * @property {Uint8Array | null} labels
 * @property {Float64Array | null} links
 */

/**
 * @typedef {object} Reading Of one point.
 * @property {Point} point
 * @property {boolean} onRow
 * @property {string} name
 * @property {(number | null)[]} values
 * @property {number[]} ranks
 * @property {number[]} ties
 * @property {number | null} margin
 */

export {};
