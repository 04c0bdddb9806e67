// No real tree outgrows every listing for certain, so this one is made up.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { onLinux } from '../identity/scenario.mjs';
import { compile } from '../identity/specimens.mjs';

function freezeAndWalk({ size, listingTime }) {
  const sources = [
    'test/signal/freeze-driver.cc',
    'native/posix/members/freeze.cc',
    'native/common/roster.cc',
  ];
  const driver = compile('c++', sources, ['-std=c++20', '-Inative']);
  return execFileSync(driver, [`${size}`, `${listingTime}`], { encoding: 'utf8' });
}

onLinux('suspending a tree', () => {
  test('is completed although the listings use up its time', () => {
    expect(freezeAndWalk({ size: 3, listingTime: 600 })).toMatch(
      /^(list suspend ){3}list complete$/,
    );
  });

  test('is given up after a last listing, if the tree never stops growing', () => {
    expect(freezeAndWalk({ size: 1e6, listingTime: 50 })).toMatch(
      /^(list suspend )+list still growing$/,
    );
  });
});
