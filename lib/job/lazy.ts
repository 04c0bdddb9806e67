export { createJob } from './job.js';
export { followJob } from './lasting-job.js';
export { planJob } from './plan.js';
