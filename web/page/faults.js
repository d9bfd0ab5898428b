/** @import {Published} from './watch.js' */

/**
 * Returns why production would not take a body, by the rule of faultOf in gitlayout.
 * @param {{contentHash: string}} body
 * @param {Published} published
 * @returns {{tag: string, problem: string} | undefined}
 */
export function faultOf({contentHash}, {site, withdrawn}) {
	if (withdrawn.has(contentHash)) return {tag: 'withdrawn', problem: 'Production has withdrawn it as wrong.'};
	const check = site.ledger.checks.get(contentHash);
	if (!check) return undefined;
	const continuesWithdrawn = withdrawn.has(check.production);
	if (check.reason === 'withdrawn' || (check.reason === '' && continuesWithdrawn)) {
		return {tag: 'withdrawn', problem: 'Its database has a state that production has withdrawn as wrong.'};
	}
	if (check.reason === '' || continuesWithdrawn) return undefined;
	return {tag: 'contradicts production', problem: `Its database contradicts production: ${check.contradiction}`};
}
