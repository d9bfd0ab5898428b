/** Waits by a message, because a hidden tab's timers fire only once a second. */
export function nextTask() {
	const {port1, port2} = new MessageChannel();
	return new Promise((resolve) => {
		port1.onmessage = () => {
			port1.close();
			resolve(undefined);
		};
		port2.postMessage(null);
	});
}
