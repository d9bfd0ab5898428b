/** @import {Methods, Report} from './worker.js' */

/** A worker.js of one's own. */
export class Background {
	#worker = new Worker(new URL('./worker.js', import.meta.url), {type: 'module'});
	#ended = false;
	#broken = new Promise((_, reject) => {
		this.#worker.onerror = () => reject(new Error("the page's worker did not start, or ran out of memory"));
	});

	/** @param {AbortSignal} [signal] ends it */
	constructor(signal) {
		if (signal?.aborted) this.end();
		signal?.addEventListener('abort', () => this.end());
	}

	/**
	 * @template {keyof Methods} Method
	 * @param {Method} method
	 * @param {Parameters<Methods[Method]>[0]} argument
	 * @param {Report} [onProgress]
	 * @returns {Promise<Awaited<ReturnType<Methods[Method]>>>}
	 */
	call(method, argument, onProgress) {
		return new Promise((resolve, reject) => {
			const {port1, port2} = new MessageChannel();
			port1.onmessage = ({data}) => {
				if (this.#ended) return;
				if (data.progress) return onProgress?.(data.progress);
				port1.close();
				if ('failure' in data) reject(new Error(data.failure));
				else resolve(data.result);
			};
			this.#broken.catch(reject);
			this.#worker.postMessage({method, argument}, [port2]);
		});
	}

	/** Stops its work and frees its memory. Its open calls are never answered. */
	end() {
		this.#ended = true;
		this.#worker.terminate();
	}
}
