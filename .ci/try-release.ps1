# Installs a release from its folder, then uses and upgrades it, on a throwaway Windows machine.
# It changes the user's PATH.
param([Parameter(Mandatory = $true)] [string] $Release)
$ErrorActionPreference = 'Stop'

function Invoke-Skillfoundry {
    skillfoundry @args
    if ($LASTEXITCODE) { throw "skillfoundry $args exited with $LASTEXITCODE" }
}

$scratch = Join-Path ([IO.Path]::GetTempPath()) "try $([Guid]::NewGuid())"
$env:SKILLFOUNDRY_HOME = Join-Path $scratch 'home'
$env:SKILLFOUNDRY_INSTALL_DIR = Join-Path $scratch 'bin'
$env:SKILLFOUNDRY_DOWNLOAD_URL = $Release

& ([scriptblock]::Create((Get-Content -Raw "$Release/install.ps1"))) -AddToPath
Remove-Item Env:SKILLFOUNDRY_DOWNLOAD_URL
if ([Environment]::GetEnvironmentVariable('Path', 'User').Split(';') -notcontains $env:SKILLFOUNDRY_INSTALL_DIR) {
    throw 'the folder is not on the PATH'
}

$project = Join-Path $scratch 'project'
Invoke-Skillfoundry init $project --platform all
Invoke-Skillfoundry -C $project update

# One more byte makes the running program differ from the release, so that it has to be replaced.
$binary = Join-Path $env:SKILLFOUNDRY_INSTALL_DIR 'skillfoundry.exe'
$size = (Get-Item $binary).Length
[IO.File]::AppendAllText($binary, ' ')
Invoke-Skillfoundry self-update
if ((Get-Item $binary).Length -ne $size) { throw 'self-update left the old program' }
