package quality

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

const benchmarkContract = `contract:
  scope: {paths: ['/src/**/*.php']}
  rules:
    - id: r
      check_type: forbidden_pattern
      severity: minor
      patterns: ['var_dump(', 'print_r(', 'eval(', 'new PDO', mysqli_query]
`

const benchmarkMethod = `    public function total(Order $order): int
    {
        return array_sum($order->prices()) * $this->rate;
    }

`

// BenchmarkValidate judges PHP files of 5 KB, of which one in 100 has an old violation, and one has a new one.
func BenchmarkValidate(b *testing.B) {
	for _, count := range []int{2_000, 20_000} {
		files := projecttest.Files{"contracts/c.yaml": benchmarkContract}
		for i := range count {
			content := "<?php\n" + strings.Repeat(benchmarkMethod, 43)
			if i%100 == 0 {
				content += "eval("
			}
			files[fmt.Sprintf("src/Module%d/Part%d/Class%d.php", i/200, i/20, i)] = content
		}
		root := gittest.New(b, files)
		projecttest.Write(b, root, projecttest.Files{"src/New.php": "eval("})
		service := &Service{
			Root: root, ContractsDir: filepath.Join(root, "contracts"),
			StoredContracts: func(context.Context, int) ([]contract.Row, error) { return nil, nil },
		}
		for since, want := range map[string]int{"": count/100 + 1, "HEAD": 1} {
			b.Run(fmt.Sprintf("%d/since=%s", count, since), func(b *testing.B) {
				gittest.Run(b, root, "status") // Git rereads new files until this has noted their times.
				for b.Loop() {
					report, err := service.Validate(b.Context(), Query{Since: since})
					if testkit.Must(b, err); report.Minor != want {
						b.Fatalf("got %+v in %d files", report.Counts, report.FilesChecked)
					}
				}
			})
		}
	}
}
