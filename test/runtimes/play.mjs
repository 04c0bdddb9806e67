import { scenarios } from './scenarios.mjs';

await scenarios[process.argv[2]]();
console.log('passed');
