import { run } from 'procguard';

await run('true');
