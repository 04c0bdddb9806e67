{
  'variables': {'werror%': '<!(node -p "Number(Boolean(process.env.PROCGUARD_WERROR))")'},
  'target_defaults': {
    'include_dirs': ['native'],
    'cflags!': ['-O3', '-fno-omit-frame-pointer'],
    'cflags_cc!': ['-fno-exceptions', '-std=gnu++17'],
    'cflags_cc': [
      '-std=gnu++20', '-O2', '-fPIC', '-fvisibility=hidden', '-ffunction-sections', '-fdata-sections',
      '-Wall', '-Wextra', '-Wno-missing-field-initializers',
    ],
    'ldflags': ['-Wl,--gc-sections'],
    'conditions': [['werror==1', {'cflags_cc': ['-Werror']}]],
  },
  'targets': [
    {
      'target_name': 'procguard-os',
      'type': 'static_library',
      'sources': ['<!@(node scripts/native-sources.cjs os)'],
    },
    {
      'target_name': 'procguard',
      'dependencies': ['procguard-os'],
      'sources': ['<!@(node scripts/native-sources.cjs addon)'],
      'include_dirs': ['<!(node -p "require(\'node-addon-api\').include_dir")'],
      'defines': [
        'NAPI_VERSION=8', 'NAPI_CPP_EXCEPTIONS', 'NODE_ADDON_API_CPP_EXCEPTIONS_ALL',
        'NODE_ADDON_API_DISABLE_DEPRECATED', 'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
      ],
      # Our threads and signal handlers outlive the Worker that loaded the addon.
      'ldflags': ['-Wl,-z,nodelete'],
    },
    {
      'target_name': 'procguard-keeper',
      'type': 'executable',
      'dependencies': ['procguard-os'],
      'sources': ['<!@(node scripts/native-sources.cjs keeper)'],
      'ldflags!': ['-rdynamic'],
      # Loading shared libraries would cost more than the rest of a spawn.
      'ldflags': ['-static', '-s'],
    },
  ],
}
