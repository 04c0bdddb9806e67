name: Publish

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the package's version
        run: |
          version=$(jq --raw-output .version package.json)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "The tag is $GITHUB_REF_NAME, but package.json has the version $version." >&2
            exit 1
          fi

  test:
    needs: version
    permissions:
      contents: read
    uses: ./.github/workflows/nightly.yml

  # Only this job can publish, so it checks nothing out and runs no code of a dependency.
  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      # For the provenance, and for npm's trusted publishing.
      id-token: write
    steps:
      - uses: actions/setup-node@v4
        with:
          # Its npm knows trusted publishing.
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          name: package
      - name: Publish the tarball that was tested
        env:
          # Needed only until the registry has this workflow as a trusted publisher.
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          if [[ -n $NPM_TOKEN ]]; then
            registry=$(npm config get registry)
            echo "${registry#https:}:_authToken=\${NPM_TOKEN}" >>~/.npmrc
          fi
          npm publish --provenance --access public "./procguard-${GITHUB_REF_NAME#v}.tgz"
