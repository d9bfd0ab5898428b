// Runs every test in one process, which loads and compiles the reader once.

import {readdirSync} from 'node:fs';

const files = readdirSync(new URL('.', import.meta.url)).filter((name) => name.endsWith('.test.js'));
for (const file of files) await import(`./${file}`);
