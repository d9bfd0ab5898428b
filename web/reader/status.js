/** @import {Progress} from './install.js' */
/** @import {Changes} from './patches.js' */
/** @import {Found, NotFound} from './publication.js' */
/** @import {Attempt, Refused} from './refusal.js' */
/** @import {SeedOutcome} from './seed.js' */
/** @import {HeldSeed} from './start-seed.js' */

/**
 * @typedef {{status: 'reading'} | ((Found | NotFound) & {from?: string, epoch?: number, attempts: Attempt[]})} PublicationStatus
 * @typedef {{status: 'loading'} | {status: 'loaded', processor: string} | ({status: 'refused'} & Refused)} BundleStatus
 */

/**
 * @typedef {{status: 'installing', from: string} & Progress} Installing
 * @typedef {{status: 'bootstrapped', at: number, from: string, attempts: Attempt[], replaced?: Refused, changes?: Changes}} Bootstrapped
 *   it has changes if it took patches
 * @typedef {{status: 'kept-local', at: number, behind: number, attempts?: Attempt[]}} KeptLocal
 * @typedef {{status: 'not-bootstrapped', attempts: Attempt[]} & Refused} NotBootstrapped
 * @typedef {Installing | Bootstrapped | KeptLocal | NotBootstrapped} SnapshotStatus
 */

/**
 * What the store's rows are to this app. They are unconfirmed until the bundle has loaded.
 * They are unsigned if the app has keys, and none of those signed for them.
 * Usable rows are checked once it is known that they are not withdrawn; a reason says why the ledger could not tell.
 * @typedef {{status: 'empty'}
 *   | {status: 'unconfirmed'}
 *   | {status: 'unsigned'}
 *   | {status: 'other-generation', stream: string, processor: string}
 *   | ({status: 'usable', at: number, checked: boolean} & Partial<Refused>)
 *   | ({status: 'withdrawn'} & Refused)} LocalStatus
 */

/**
 * How a start is going. It is plain data, so a worker can post it. A step that has not begun is absent.
 * @typedef {object} Status
 * @property {'starting' | 'done' | 'cancelled' | 'failed'} phase
 * @property {string} stream the app's own digest
 * @property {PublicationStatus} publication
 * @property {LocalStatus} [local]
 * @property {boolean} [waiting] true while another tab is writing to the store
 * @property {{status: 'installing'} | (SeedOutcome & HeldSeed)} [seed]
 * @property {BundleStatus} [bundle]
 * @property {SnapshotStatus} [snapshot]
 * @property {string} [failure] when failed, the message of the store's error
 */
