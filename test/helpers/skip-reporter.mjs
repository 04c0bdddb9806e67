/** Ends a run with the reasons for which tests skipped. The default reporter only counts them. */
export default class SkipReporter {
  onTestRunEnd(modules) {
    const reasons = modules
      .flatMap((module) => [...module.children.allTests('skipped')])
      .flatMap((test) => test.result().note ?? []);
    for (const reason of new Set(reasons.sort())) {
      console.log(`${reasons.filter((other) => other === reason).length} skipped: ${reason}`);
    }
  }
}
