// Prints the C++ files of one part for one platform. binding.gyp and CMakeLists.txt both ask here,
// so their source lists cannot drift.
const { readdirSync } = require('node:fs');
const { join } = require('node:path');

const [part, platform = process.platform] = process.argv.slice(2);
const family = platform === 'win32' ? 'win32' : 'posix';
const folders = {
  os: [...new Set(['common', family, platform])],
  addon: ['.', 'bind'],
  keeper: [`keeper/${family}`],
}[part];

if (!folders) {
  console.error('usage: native-sources.cjs os|addon|keeper [linux|darwin|win32]');
  process.exit(2);
}
for (const folder of folders) {
  for (const file of readdirSync(join(__dirname, '..', 'native', folder)).sort()) {
    if (file.endsWith('.cc')) console.log(join('native', folder, file).replaceAll('\\', '/'));
  }
}
