package contract

import (
	"fmt"
	"strings"
	"testing"
)

func TestImports(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.go",
			"// import \"no\"\npackage a\nimport \"os\"\nimport (\n\t/* \"no\" */ x \"a/b\"\n\t_ `c`\n)\n" +
				"var s = \"no\"\n", "os:3 a/b:5 c:6"},
		{"a.php", "it's use No;<?php\nuse A\\B, \\C as D;\nuse function E\\f;\nuse G\\{H, I\\J as K,\n const L};",
			`A\B:2 C:2 E\f:3 G\H:4 G\I\J:4 G\L:5`},
		{"a.php",
			"<?php // use No;\n# use No;\n$s = 'a\nuse No;'; $f = function () use ($x) { new \\A\\B; };\n" +
				"$o->use; #[\\C]", `A\B:4 C:5`},
		{"a.php", "<?php $s = <<<'SQL'\n it's\nuse No;\n  SQL;\n// x ?> it's <?php use A;", "A:5"},
		{"a.py",
			"import a.b as c, d  # import no\nfrom e.f import (g,\n  h as i)\nif x: import j; k = 1\nfrom l \\\n" +
				" import *", "a.b:1 d:1 e.f.g:2 e.f.h:2 j:4 l.*:6"},
		{"a.py", "'''it's\nimport no\n'''\nraise E from no\ns = 'import no'\nfrom . import a\nfrom ..b import c",
			".a:6 ..b.c:7"},
		{"a.php",
			"<?php namespace A;\nuse B\\C AS D;\nclass E { use T, F\\G; const USE = X; }\nnew d\\H(namespace\\I::J);",
			`B\C:2 A\F\G:3 B\C\H:4 A\I:4`},
		{"a.php", "<?php namespace A { use B; }\nnamespace { use C ?> <?php echo D, B\\E::class; }", `B:1 C:2 B\E:2`},
		{"a.py", "s = f\"{x[\"(\"]}\"\nfrom .import a\nno = importlib.import_module('b')", ".a:2 b:3"},
		{"a.js",
			"const a = `${x ? `http://${require('a')}` : {}} import 'no'`\nexport const b = {...require('b')}, c = " +
				"f('no')", "a:1 b:2"},
		{"a.tsx",
			"export default () => <p>Taken from 'no', so import 'no'</p>\nschema.require('no'); $import('no')\n" +
				"import a = require('a'); window.require('b'); await import ('c')", "a:3 b:3 c:3"},
		{"a.vue", "<template>import 'no' `</template>\n<script setup lang='ts'>\nimport a from 'a'\n</script>", "a:3"},
		{"a.ts", "import a, {\n b } from 'a'\nimport \"b\"\nexport * from 'c'\n" +
			"const d = require('d'), e = await import(`e`)\nimport type F from 'f'", "a:2 b:3 c:4 d:5 e:5 f:6"},
		{"a.jsx", "// import 'no'\nconst s = `\nimport 'no'`, r = /[/`]\\/*/, n = 1 / 2\nx = <p>it's</p>\n" +
			"Array.from('no'); require('a')", "a:5"},
	} {
		var got []string
		for _, i := range importReader(c.file)(c.text) {
			got = append(got, fmt.Sprintf("%s:%d", i.name(), i.line))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("got %q, want %q, in:\n%s", got, c.want, c.text)
		}
	}
}

func TestForbiddenImportPrefixes(t *testing.T) {
	for _, c := range []struct {
		prefix, file, text string
		forbidden          bool
	}{
		{"os", "a.go", `import "os/exec"`, true},
		{"os", "a.go", `import "osquery"`, false},
		{"os*", "a.go", `import "osquery"`, true},
		{"example.com/", "a.go", `import "example.com/x"`, true},
		{`\App\Db\`, "a.php", `<?php use app\db\Conn;`, true},
		{`App\\Db`, "a.php", `<?php use App\{Db\Conn};`, true},
		{`App\Db`, "a.php", `<?php namespace App\Db; use App\Dbal;`, false},
		{"app.db", "a.py", "from app import db", true},
		{"app.db", "src/app/web/a.py", "from ..db import conn", true},
		{"os", "app/a.py", "from . import os", false},
		{"src/db", "src/web/a.ts", "import x from '../db/conn'", true},
		{"fs", "a.js", "require('node:fs/promises')", true},
		{"node:fs", "a.js", "require('fs')", true},
		{"/src/db/**", "src/web/a.ts", "import x from '../db'", true},
		{"../", "src/a.ts", "import x from '../db'", true},
		{"net/http/...", "a.go", `import "net/http"`, true},
		{"app.db.*", "a.py", "import app.db", true},
		{"app/db", "a.py", "import app.db", true},
		{"http", "app/http/a.py", "from . import b", false},
		{"App/Db", "a.php", `<?php new App\Db\Conn;`, true},
		{`App\Db`, "a.php", `<?php namespace App; new Db\Conn;`, true},
		{`App\Db`, "a.php", `<?php namespace App\Db; new Pool\Conn;`, false},
		{"react", "a.js", "import 'react-dom'", false},
	} {
		text := "contract: {rules: [{id: r, check_type: dependency_check, severity: critical, forbidden_imports: " +
			"'" + c.prefix + "'}]}"
		want := map[bool]Outcome{true: Rejected, false: Approved}[c.forbidden]
		if got := validate(text, map[string]string{c.file: c.text}).Outcome; got != want {
			t.Errorf("%s against %s: %s", c.prefix, c.text, got)
		}
	}
}

func TestOneImportIsOneViolation(t *testing.T) {
	report := validate("contract: {rules: [{id: r, check_type: dependency_check, severity: major, "+
		"forbidden_imports: [db]}]}", map[string]string{
		"a.py":  "from db import (a,\n b, c)",
		"a.php": "<?php use Db\\Mapping as ORM;\n#[ORM\\Entity]\n#[ORM\\Table]",
	})
	if report.Major != 2 {
		t.Errorf("got %+v", report.Violations)
	}
}
