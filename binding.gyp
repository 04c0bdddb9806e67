# The source build. Its targets are in native/binding.gyp, and this file is not published: package
# managers compile any package with a binding.gyp at its top, `npm ci` even with "gypfile": false.
{
  'variables': {'scripts': 'scripts'},
  'includes': ['native/binding.gyp'],
}
