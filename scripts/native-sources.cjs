// Prints the C++ files of one part for one platform. binding.gyp and CMakeLists.txt both ask here,
// so their source lists cannot drift.
const { readdirSync } = require('node:fs');
const { join, relative } = require('node:path');

const host = process.platform === 'android' ? 'linux' : process.platform;
const [part, platform = host] = process.argv.slice(2);
const family = platform === 'win32' ? 'win32' : 'posix';
const native = join(__dirname, '..', 'native');
const posix = readdirSync(join(native, 'posix')).map((role) => `posix/${role}`);
const folders = {
  os: ['policy', 'common', ...(family === 'posix' ? posix : []), platform],
  addon: ['.', 'bind'],
  keeper: ['keeper/steward', `keeper/${family}`],
}[part];

if (!folders || !['linux', 'darwin', 'win32'].includes(platform)) {
  console.error('usage: native-sources.cjs os|addon|keeper [linux|darwin|win32]');
  process.exit(2);
}
for (const folder of folders) {
  const directory = relative('.', join(native, folder));
  for (const file of readdirSync(directory || '.').sort()) {
    if (file.endsWith('.cc')) console.log(join(directory, file).replaceAll('\\', '/'));
  }
}
