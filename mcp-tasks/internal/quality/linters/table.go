package linters

import (
	"fmt"
	"runtime"
	"slices"
)

// targets is how a tool is told what to check.
type targets int

const (
	manyFiles targets = iota
	goPackages
)

// linter describes one tool.
type linter struct {
	name       string
	program    string
	install    string
	extensions []string
	// configs mark the folder that the tool runs in: the nearest one above each file, else the root.
	configs []string
	// ownSettings is for a tool whose configs are also other tools'. It names the files that show that the project
	// uses this one, each with a text that it must hold.
	ownSettings map[string]string
	// needsConfig skips files that no config covers; otherwise they get unconfigured as arguments.
	needsConfig  bool
	unconfigured []string
	// configFlag passes the config to a tool that doesn't find it by itself.
	configFlag string
	// borrowFlag passes the main work tree's config, without changing the folder that its globs start at.
	borrowFlag string
	// ownTargets matches a config that names what to check, which then decides for a whole folder.
	ownTargets string
	targets    targets
	// takesMany is for a tool whose older versions read one file a run. Newer ones exit with 0 on these arguments.
	takesMany []string
	args      []string
	// optional is an argument that some configs rule out. The tool is run without it if it prints the refusal.
	optional struct{ argument, refusal string }
	// fix is the command that repairs files before they are checked.
	fix []string
	// findingCodes are the exit codes, besides 0, that mean "ran, and found something".
	findingCodes []int
	parse        parser
	// noFiles is what the tool says when its config excludes all the files. It then exits with 0 or noFilesCode.
	noFiles     string
	noFilesCode int
	// list is for a tool that says nothing in that case: these arguments make it name the files that it covers.
	list []string
}

var (
	phpFiles    = []string{".php"}
	goFiles     = []string{".go"}
	pythonFiles = []string{".py", ".pyi"}
	goModule    = []string{"go.mod"}
	scriptFiles = []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}
)

// withinFinder keeps PHP-CS-Fixer to the files that its config's Finder covers.
const withinFinder = "--path-mode=intersection"

var table = []linter{
	{
		name: "php-lint", program: "php", install: "install PHP's command line (Debian: php-cli)",
		extensions: phpFiles, takesMany: []string{"-r", "exit(PHP_VERSION_ID >= 80300 ? 0 : 1);"},
		args:         []string{"-d", "display_errors=1", "-d", "html_errors=0", "-d", "log_errors=0", "-l"},
		findingCodes: []int{255}, parse: parsePHPLint,
	},
	{
		name: "phpstan", program: "phpstan", install: "composer require --dev phpstan/phpstan",
		extensions: phpFiles, configs: []string{"phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon"},
		ownTargets:   `(?m)^(\t| {2,4})paths:`,
		args:         []string{"analyse", "--error-format=checkstyle", "--no-progress", "--no-interaction"},
		findingCodes: []int{1}, parse: parseCheckstyle, noFiles: "No files found to analyse", noFilesCode: 1,
	},
	{
		name: "php-cs-fixer", program: "php-cs-fixer", install: "composer require --dev friendsofphp/php-cs-fixer",
		extensions: phpFiles, configs: []string{".php-cs-fixer.php", ".php-cs-fixer.dist.php"},
		needsConfig: true, configFlag: "--config=",
		args: []string{
			"fix", "--dry-run", "--format=checkstyle", withinFinder, "--using-cache=no", "--no-interaction",
		},
		optional:     struct{ argument, refusal string }{withinFinder, "not-fully defined Finder"},
		fix:          []string{"php-cs-fixer", "fix", withinFinder, "--using-cache=no", "--no-interaction"},
		findingCodes: []int{8, 12}, parse: parseCheckstyle, list: []string{"list-files"},
	},
	{
		name: "phpcs", program: "phpcs", install: "composer require --dev squizlabs/php_codesniffer",
		extensions: phpFiles, configs: []string{".phpcs.xml", "phpcs.xml", ".phpcs.xml.dist", "phpcs.xml.dist"},
		unconfigured: []string{"--standard=PSR12"}, ownTargets: `<file[ >]`,
		args:         []string{"-q", "--no-colors", "--report=json", fmt.Sprint("--parallel=", runtime.NumCPU())},
		fix:          []string{"phpcbf", "-q"},
		findingCodes: []int{1, 2, 3}, parse: parsePHPCS, noFiles: "No files were checked", noFilesCode: 16,
	},
	{
		name: "semgrep", program: "semgrep", install: "pipx install semgrep",
		extensions: slices.Concat(phpFiles, goFiles, pythonFiles, scriptFiles,
			[]string{".java", ".kt", ".rb", ".rs", ".c", ".cpp", ".cs", ".swift"}),
		configs:     []string{".semgrep.yml", ".semgrep.yaml", "semgrep.yml", "semgrep.yaml", ".semgrep"},
		needsConfig: true, configFlag: "--config=", ownTargets: `^`,
		args:         []string{"scan", "--sarif", "--error", "--metrics=off", "--disable-version-check"},
		findingCodes: []int{1}, parse: parseSARIF, noFiles: " on 0 files",
	},
	{
		name: "gofmt", program: "gofmt", install: "install Go from go.dev/dl",
		extensions:   goFiles,
		args:         []string{"-l"},
		fix:          []string{"gofmt", "-w"},
		findingCodes: []int{2}, parse: parseGofmt,
	},
	{
		name: "go-vet", program: "go", install: "install Go from go.dev/dl",
		extensions: goFiles, configs: goModule, needsConfig: true, targets: goPackages,
		args:         []string{"vet"},
		findingCodes: []int{1}, parse: parseGoVet,
	},
	{
		name: "golangci-lint", program: "golangci-lint", install: "install version 2 from golangci-lint.run",
		extensions: goFiles, configs: goModule, needsConfig: true, targets: goPackages,
		ownSettings: map[string]string{
			".golangci.yml": "", ".golangci.yaml": "", ".golangci.toml": "", ".golangci.json": "",
		},
		args: []string{
			"run", "--allow-serial-runners", "--fix=false", "--path-mode=abs", "--show-stats=false",
			"--max-issues-per-linter=0", "--max-same-issues=0", "--output.checkstyle.path=stdout",
		},
		fix:          []string{"golangci-lint", "run", "--allow-serial-runners", "--fix"},
		findingCodes: []int{1}, parse: parseCheckstyle,
	},
	{
		name: "ruff", program: "ruff", install: "pipx install ruff",
		extensions: pythonFiles, configs: []string{"ruff.toml", ".ruff.toml", "pyproject.toml"},
		ownSettings: map[string]string{"ruff.toml": "", ".ruff.toml": "", "pyproject.toml": "[tool.ruff"},
		args: []string{
			"check", "--no-fix", "--no-fix-only", "--no-cache", "--force-exclude", "--output-format=sarif",
		},
		fix:          []string{"ruff", "check", "--fix", "--no-cache", "--force-exclude"},
		findingCodes: []int{1}, parse: parseSARIF, noFiles: "No Python files found",
	},
	{
		name: "eslint", program: "eslint", install: "npm install --save-dev eslint",
		extensions: slices.Concat(scriptFiles, []string{".vue", ".svelte"}), needsConfig: true, borrowFlag: "--config=",
		configs: []string{
			"eslint.config.js", "eslint.config.mjs", "eslint.config.cjs",
			"eslint.config.ts", "eslint.config.mts", "eslint.config.cts",
			".eslintrc.js", ".eslintrc.cjs", ".eslintrc.yaml", ".eslintrc.yml", ".eslintrc.json", ".eslintrc",
		},
		args:         []string{"--format=json"},
		fix:          []string{"eslint", "--fix"},
		findingCodes: []int{1}, parse: parseESLint,
	},
}
