# Installs or upgrades skillfoundry, in Windows PowerShell 5.1 or PowerShell 7.
#
#   install.ps1 [[-Version] 1.2.3] [-AddToPath]
#
#   SKILLFOUNDRY_VERSION       The version, if no argument gives one [default: the latest]
#   SKILLFOUNDRY_INSTALL_DIR   Where the binary goes
#   SKILLFOUNDRY_DOWNLOAD_URL  The URL or folder that holds the release
#
# Run from a checkout with no download URL, this builds the binary with cargo.
#
# Under `irm | iex` this text runs inside the user's own shell. So it never calls `exit`, and keeps
# its names in a block. The `try` also makes a script whose download was cut short fail to parse.
# Keep the file ASCII: Windows PowerShell reads it in the system's code page.
try { & {
    [CmdletBinding()]
    param([string] $Version = $env:SKILLFOUNDRY_VERSION, [switch] $AddToPath)

    Set-StrictMode -Version 3
    $ErrorActionPreference = 'Stop'

    # The folder that holds the latest release. `.ci/package` fills it in, in the published copies.
    $Address = ''

    # Lies beside the binary and holds the address, for `skillfoundry self-update`.
    $Origin = '.skillfoundry-origin'

    $OnWindows = $env:OS -eq 'Windows_NT' -or [IO.Path]::DirectorySeparatorChar -eq '\'
    $Program = if ($OnWindows) { 'skillfoundry.exe' } else { 'skillfoundry' }

    # An address may hold a password.
    function Write-Line($Text) { Write-Host ($Text -replace '://[^/@ ]*@', '://') }

    function Stop-Install($Message, $Hint) {
        Write-Line "error: $Message"
        if ($Hint) { Write-Line "hint: $Hint" }
        throw 'skillfoundry was not installed'
    }

    function Get-FullPath($Path) {
        $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
    }

    # The path of the first such program on PATH, if there is one.
    function Find-Program($Name) {
        Get-Command $Name -CommandType Application -ErrorAction Ignore |
            Select-Object -First 1 -ExpandProperty Path
    }

    # Whether a program ran well. Windows PowerShell can take any line on stderr for an error.
    function Invoke-Program($Path, [string[]] $Arguments) {
        $ErrorActionPreference = 'Continue'
        & $Path @Arguments 2>&1 | ForEach-Object { Write-Host "$_" }
        $LASTEXITCODE -eq 0
    }

    function Get-Address {
        $given = if ($env:SKILLFOUNDRY_DOWNLOAD_URL) { $env:SKILLFOUNDRY_DOWNLOAD_URL } else { $Address }
        $given = $given.TrimEnd('/')
        if (-not $given) { return '' }
        if ($given -match '^https?://') { return $given -replace '/releases$', '/releases/latest/download' }
        if ($given -match '^file://') { $given = ([Uri] $given).LocalPath }
        if (Test-Path -LiteralPath $given -PathType Container) { return Get-FullPath $given }
        Stop-Install "``$given`` is neither a URL nor a folder" 'check `SKILLFOUNDRY_DOWNLOAD_URL`'
    }

    # Under `iex` there is no script file, and the working folder may be anyone's.
    function Get-Checkout {
        if ($PSScriptRoot) {
            $manifest = [IO.Path]::Combine($PSScriptRoot, 'Cargo.toml')
            if ([IO.File]::Exists($manifest) -and [IO.File]::ReadAllLines($manifest) -contains 'name = "skillfoundry"') {
                return $PSScriptRoot
            }
        }
        Stop-Install 'this copy of the installer has no download address' `
            'set `SKILLFOUNDRY_DOWNLOAD_URL`, or run `install.ps1` in a checkout'
    }

    function Get-Folder {
        if ($env:SKILLFOUNDRY_INSTALL_DIR) { return Get-FullPath $env:SKILLFOUNDRY_INSTALL_DIR }
        $current = Find-Program $Program
        if ($current) {
            $beside = [IO.Path]::GetDirectoryName($current)
            if ([IO.File]::Exists([IO.Path]::Combine($beside, $Origin))) { return $beside }
        }
        if ($OnWindows) { return [IO.Path]::Combine($env:LOCALAPPDATA, 'Programs', 'skillfoundry') }
        [IO.Path]::Combine($HOME, '.local', 'bin')
    }

    # The archive's name without its ending.
    function Get-ArchiveName {
        if ($OnWindows) {
            $system = 'windows'
            # A 32-bit PowerShell finds the real processor in the first variable.
            $found = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { $env:PROCESSOR_ARCHITECTURE }
            # Windows on Arm emulates x86-64.
            $known = @{ AMD64 = 'x86_64'; ARM64 = 'x86_64' }
        } else {
            $system = if ($IsMacOS) { 'macos' } else { 'linux' }
            $found = uname -m
            $known = @{ x86_64 = 'x86_64'; aarch64 = 'aarch64'; arm64 = 'aarch64' }
        }
        if (-not $known.ContainsKey("$found")) {
            Stop-Install "there is no release for the architecture ``$found``" 'build it with `install.ps1` in a checkout'
        }
        "skillfoundry-$system-$($known[$found])"
    }

    function Save-File($From, $To) {
        $client = [Net.WebClient]::new()
        try {
            if ($From -match '^https?://') { $client.DownloadFile($From, $To) } else { [IO.File]::Copy($From, $To) }
        } catch {
            Stop-Install "cannot download ``$From``: $($_.Exception.GetBaseException().Message)" `
                'check the address, the version and your connection, then try again'
        } finally { $client.Dispose() }
    }

    # `Get-FileHash` and `Expand-Archive` go missing when PowerShell 7 has started Windows PowerShell.
    function Get-Sha256($Path) {
        $digest = [Security.Cryptography.SHA256]::Create().ComputeHash([IO.File]::ReadAllBytes($Path))
        [BitConverter]::ToString($digest).Replace('-', '')
    }

    # Returns the binary in the stage.
    function Get-Release($Release, $Stage) {
        $name = Get-ArchiveName
        $file = if ($OnWindows) { "$name.zip" } else { "$name.tar.gz" }
        $archive = [IO.Path]::Combine($Stage, $file)
        if ($Version -ne 'latest') { $Release = $Release -replace '/latest/download$', "/download/v$Version" }
        # Zero lets the system choose. An older Windows lists protocols, and leaves this one out.
        if ([int] [Net.ServicePointManager]::SecurityProtocol -ne 0) {
            [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor [Net.SecurityProtocolType]::Tls12
        }
        Write-Line "Downloading $Release/$file"
        Save-File "$Release/$file.sha256" "$archive.sha256"
        Save-File "$Release/$file" $archive
        if ([IO.File]::ReadAllText("$archive.sha256") -notmatch "^$(Get-Sha256 $archive)\b") {
            Stop-Install "``$file`` does not match its SHA-256 checksum" `
                'the download is damaged or was altered; nothing was installed, so try again'
        }
        if ($OnWindows) {
            Add-Type -AssemblyName System.IO.Compression.FileSystem
            [IO.Compression.ZipFile]::ExtractToDirectory($archive, $Stage)
        } elseif (-not (Invoke-Program tar '-xzo', '-f', $archive, '-C', $Stage, "$name/$Program")) {
            Stop-Install "cannot unpack ``$file``"
        }
        [IO.Path]::Combine($Stage, $name, $Program)
    }

    # Returns the binary in the stage.
    function Build-Checkout($Checkout, $Stage) {
        if (-not (Find-Program cargo)) {
            Stop-Install 'there is no download address, and no `cargo` to build with' `
                'install Rust, or set `SKILLFOUNDRY_DOWNLOAD_URL`'
        }
        Write-Line "Building $Checkout with cargo"
        # With the stage on PATH, cargo does not advise putting it there.
        $path = $env:PATH
        # In the working folder, it would obey another project's `rust-toolchain.toml` and `.cargo`.
        Push-Location -LiteralPath $Checkout
        try {
            $env:PATH += [IO.Path]::PathSeparator + [IO.Path]::Combine($Stage, 'bin')
            $built = Invoke-Program cargo 'install', '--locked', '--path', $Checkout, '--root', $Stage
        } finally {
            $env:PATH = $path
            Pop-Location
        }
        if (-not $built) { Stop-Install "cannot build ``$Checkout``" }
        [IO.Path]::Combine($Stage, 'bin', $Program)
    }

    function Get-Version($Path) {
        try {
            $said = & $Path --version
            if ($LASTEXITCODE -eq 0 -and $said) { return "$said" }
        } catch { Write-Line $_.Exception.GetBaseException().Message }
        Stop-Install 'the new binary does not run on this machine' 'nothing was installed'
    }

    # A virus scanner may hold a new program open for a moment.
    function Move-Patiently($From, $To) {
        foreach ($pause in 100, 200, 400, 800, 1600) {
            try { return [IO.File]::Move($From, $To) } catch { Start-Sleep -Milliseconds $pause }
        }
        [IO.File]::Move($From, $To)
    }

    # Windows cannot overwrite or delete a running program, but can rename it.
    function Set-Binary($New, $Binary) {
        if (-not $OnWindows) { return [IO.File]::Move($New, $Binary, $true) }
        $old = "$Binary.$([Guid]::NewGuid().ToString('N')).old"
        if ([IO.File]::Exists($Binary)) { Move-Patiently $Binary $old }
        try { Move-Patiently $New $Binary } finally {
            if ([IO.File]::Exists($old) -and -not [IO.File]::Exists($Binary)) { Move-Patiently $old $Binary }
        }
        # One that is still running goes at the next upgrade.
        [IO.Directory]::GetFiles([IO.Path]::GetDirectoryName($Binary)) -match 'skillfoundry\.exe\.[0-9a-f]{32}\.old$' |
            ForEach-Object { Remove-Item -LiteralPath $_ -Force -ErrorAction Ignore }
    }

    function Add-ToUserPath($Folder) {
        # Read and written unexpanded, so that entries such as %JAVA_HOME%\bin stay as they are.
        $key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
        try {
            $path = $key.GetValue('Path', '', [Microsoft.Win32.RegistryValueOptions]::DoNotExpandEnvironmentNames)
            if ($path.Split(';') -contains $Folder) { return }
            $key.SetValue('Path', "$Folder;$path".TrimEnd(';'), [Microsoft.Win32.RegistryValueKind]::ExpandString)
        } finally { $key.Close() }
        # Setting any variable this way tells running programs to read them all again.
        [Environment]::SetEnvironmentVariable('SKILLFOUNDRY_PATH_CHANGED', [NullString]::Value, 'User')
    }

    function Add-ToProfile($Line) {
        $file = $PROFILE.CurrentUserAllHosts
        if ([IO.File]::Exists($file) -and [IO.File]::ReadAllLines($file) -contains $Line) { return }
        $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($file))
        [IO.File]::AppendAllText($file, "`n$Line`n")
    }

    function Update-Path($Binary) {
        $first = Find-Program $Program
        if ($first -eq $Binary) { return }
        if ($first) { Write-Line "warning: ``skillfoundry`` still runs ``$first``, which comes first on your PATH" }
        $folder = [IO.Path]::GetDirectoryName($Binary)
        $entry = $folder + [IO.Path]::PathSeparator
        $quoted = [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($entry)
        $line = "`$env:PATH = '$quoted' + `$env:PATH"
        if ($AddToPath) {
            if ($OnWindows) { Add-ToUserPath $folder } else { Add-ToProfile $line }
            $env:PATH = $entry + $env:PATH
            Write-Line "Added $folder to your PATH"
        } else {
            Write-Line 'hint: to put it on your PATH, install again with `-AddToPath`, or for this shell run:'
            Write-Line "  $line"
        }
    }

    $Version = if ($Version) { $Version -replace '^v', '' } else { 'latest' }
    if ($Version -notmatch '^(latest|\d+\.\d+\.\d[0-9A-Za-z.+-]*)$') {
        Stop-Install "``$Version`` is not a version" 'give one such as `1.2.3`, or `latest`'
    }
    $release = Get-Address
    $source = if ($release) { $release } else { Get-Checkout }
    $folder = Get-Folder
    $binary = [IO.Path]::Combine($folder, $Program)
    if ([IO.Directory]::Exists($binary)) {
        Stop-Install "``$binary`` is a folder" 'move it, or set `SKILLFOUNDRY_INSTALL_DIR`'
    }

    # Beside the binary, so that the last step is a rename.
    $stage = [IO.Path]::Combine($folder, ".skillfoundry-new.$([IO.Path]::GetRandomFileName())")
    try { $null = [IO.Directory]::CreateDirectory($stage) } catch {
        Stop-Install "cannot write to ``$folder``" 'set `SKILLFOUNDRY_INSTALL_DIR` to a folder of your own'
    }
    try {
        $new = if ($release) { Get-Release $release $stage } else { Build-Checkout $source $stage }
        $found = Get-Version $new
        if ($Version -ne 'latest' -and $found -ne "skillfoundry $Version") {
            Stop-Install "``$source`` holds $found, not $Version" 'name that version or none, or use another address'
        }
        if ([IO.File]::Exists($binary) -and (Get-Sha256 $binary) -eq (Get-Sha256 $new)) {
            Write-Line "$found is already installed at $binary"
        } else {
            Set-Binary $new $binary
            Write-Line "Installed $found at $binary"
        }
        $record = [IO.Path]::Combine($folder, $Origin)
        if ($release) { [IO.File]::WriteAllText($record, "$release`n") } else { [IO.File]::Delete($record) }
    } finally {
        Remove-Item -LiteralPath $stage -Recurse -Force -ErrorAction Ignore
    }
    Update-Path $binary
} @args } catch { throw $_.Exception.Message }
