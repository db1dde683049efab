# Installs the Linux that the studio's own fixes would. The studio makes its user at the first start.
$ErrorActionPreference = "Stop"
$PSNativeCommandUseErrorActionPreference = $true
wsl --install Ubuntu-24.04 --name Playpen --version 2 --no-launch
wsl --distribution Playpen --user root --exec apt-get update -q
wsl --distribution Playpen --user root --exec apt-get install -y -q --no-install-recommends bubblewrap curl git nodejs npm
