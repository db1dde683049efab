name: Release

# A tag such as v1.2.0 makes a draft release. A run by hand only builds.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(python -Bc 'import studio; print(studio.__version__)')"
      # As root, this command and check-deb install their system packages without asking.
      - run: sudo "$(command -v python)" packaging/build
      # Ubuntu's limit on user namespaces still holds here, so this tries the AppArmor profiles.
      - name: The self-test from the .deb, with each agent
        run: |
          sudo apt-get install -y -q ./dist/*/*.deb
          playpen-studio doctor --self-test --install-agents
      # The clean root has no AppArmor profiles loaded, and Ubuntu has no key for Debian's packages.
      - name: Prepare for the clean Debian
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update -q
          sudo apt-get install -y -q debian-archive-keyring
      - run: sudo "$(command -v python)" packaging/check-deb
      - name: The self-test from the archive
        run: |
          tar -xf dist/*/*.tar.gz -C "$RUNNER_TEMP"
          "$RUNNER_TEMP"/playpen-studio-*/playpen-studio doctor --self-test
      # An ordinary container allows no sandbox inside it.
      - name: The self-test from the .rpm, in Fedora
        run: >-
          docker run --rm --privileged --volume "$PWD/dist:/dist:ro" fedora sh -ec
          "dnf install -y -q util-linux /dist/*/*.rpm; useradd creator;
          runuser -l creator -c 'playpen-studio doctor --self-test'"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: screenshots
          path: .tools/check-deb/*.png
          include-hidden-files: true
      - uses: actions/upload-artifact@v4
        with:
          name: installers-linux
          path: dist/*/*
          compression-level: 0
          if-no-files-found: error

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Take the credentials, if there are any
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          IDENTITY: ${{ secrets.MACOS_SIGN_IDENTITY }}
          NOTARY_KEY: ${{ secrets.MACOS_NOTARY_KEY }}
          NOTARY_KEY_ID: ${{ secrets.MACOS_NOTARY_KEY_ID }}
          NOTARY_ISSUER: ${{ secrets.MACOS_NOTARY_ISSUER }}
        run: |
          [ -n "$CERTIFICATE" ] || exit 0
          cd "$RUNNER_TEMP"
          keychain="$PWD/signing.keychain-db" lock="$(uuidgen)"
          security create-keychain -p "$lock" "$keychain"
          security set-keychain-settings -lut 7200 "$keychain"
          security unlock-keychain -p "$lock" "$keychain"
          security list-keychains -d user -s "$keychain"
          base64 --decode <<< "$CERTIFICATE" > certificate.p12
          security import certificate.p12 -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -s -k "$lock" "$keychain" > /dev/null
          rm certificate.p12
          echo "MACOS_SIGN_IDENTITY=${IDENTITY:?}" >> "$GITHUB_ENV"
          [ -n "$NOTARY_KEY" ] || exit 0
          echo "$NOTARY_KEY" > notary.p8
          xcrun notarytool store-credentials release --keychain "$keychain" \
            --key notary.p8 --key-id "$NOTARY_KEY_ID" --issuer "$NOTARY_ISSUER"
          rm notary.p8
          printf '%s\n' MACOS_NOTARY_PROFILE=release "MACOS_NOTARY_KEYCHAIN=$keychain" >> "$GITHUB_ENV"
      - run: ./packaging/build
      - name: The self-test from the .dmg, with each agent
        run: |
          hdiutil attach dist/*/*.dmg -nobrowse -mountpoint "$RUNNER_TEMP/image"
          ditto "$RUNNER_TEMP/image/Playpen Studio.app" "/Applications/Playpen Studio.app"
          hdiutil detach "$RUNNER_TEMP/image"
          "/Applications/Playpen Studio.app/Contents/MacOS/playpen-studio" doctor --self-test --install-agents
      - uses: actions/upload-artifact@v4
        with:
          name: installers-macos
          path: dist/*/*
          compression-level: 0
          if-no-files-found: error

  windows:
    runs-on: windows-2025
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: choco install nsis --yes --no-progress
      - name: Take the certificate, if there is one
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          if (-not $env:CERTIFICATE) { exit 0 }
          $file = Join-Path $env:RUNNER_TEMP certificate.pfx
          [IO.File]::WriteAllBytes($file, [Convert]::FromBase64String($env:CERTIFICATE))
          $password = ConvertTo-SecureString $env:PASSWORD -AsPlainText -Force
          $ours = Import-PfxCertificate $file Cert:\CurrentUser\My -Password $password | Where-Object HasPrivateKey
          Remove-Item $file
          "WINDOWS_SIGN_THUMBPRINT=$($ours.Thumbprint)" >> $env:GITHUB_ENV
      - run: python packaging\build
        env:
          WINDOWS_TIMESTAMP_URL: ${{ vars.WINDOWS_TIMESTAMP_URL }}
      - run: ./.github/install-wsl.ps1
      - name: The self-test from the installer, with each agent
        run: |
          Start-Process (Get-Item dist\*\*-setup.exe) /S -Wait
          & "$env:LOCALAPPDATA\Programs\Playpen Studio\app\bin\studio.cmd" doctor --self-test --install-agents
      - uses: actions/upload-artifact@v4
        with:
          name: installers-windows
          path: dist/*/*
          compression-level: 0
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: [linux, macos, windows]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: installers-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
