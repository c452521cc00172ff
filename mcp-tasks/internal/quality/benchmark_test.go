package quality

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

// BenchmarkValidate sets contract validation beside grep, on PHP files of 5 KB of which one in 100 has a match.
func BenchmarkValidate(b *testing.B) {
	patterns := []string{"var_dump(", "print_r(", "eval(", "new PDO", "mysqli_query"}
	method := "    public function total(Order $order): int\n    {\n        return array_sum($order->prices()) * $this->rate;\n    }\n\n"
	for _, count := range []int{2_000, 20_000} {
		files := projecttest.Files{"contracts/c.yaml": "contract:\n  scope: {paths: ['/src/**/*.php']}\n  rules:\n" +
			"    - {id: r, check_type: forbidden_pattern, severity: minor, patterns: ['" + strings.Join(patterns, "', '") + "']}\n"}
		for i := range count {
			content := "<?php\n" + strings.Repeat(method, 43)
			if i%100 == 0 {
				content += patterns[i/100%len(patterns)]
			}
			files[fmt.Sprintf("src/Module%d/Part%d/Class%d.php", i/200, i/20, i)] = content
		}
		root := projecttest.New(b, files)
		b.Run(fmt.Sprintf("%d/contract", count), func(b *testing.B) {
			service := &Service{
				Root: root, ContractsDir: filepath.Join(root, "contracts"),
				StoredContracts: func(context.Context, int) ([]repository.StoredContract, error) { return nil, nil },
			}
			for b.Loop() {
				report, err := service.Validate(b.Context(), "", "")
				if testkit.Must(b, err); report.Minor != count/100 || report.FilesChecked != count {
					b.Fatalf("got %+v in %d files", report.Counts, report.FilesChecked)
				}
			}
		})
		b.Run(fmt.Sprintf("%d/grep", count), func(b *testing.B) {
			for b.Loop() {
				grep := exec.Command("grep", "-rnF", strings.Join(patterns, "\n"), filepath.Join(root, "src")) //nolint:gosec // the benchmark's own arguments
				grep.Env = []string{"LC_ALL=C"}
				output, err := grep.Output()
				if testkit.Must(b, err); bytes.Count(output, []byte("\n")) != count/100 {
					b.Fatalf("grep printed %.500s", output)
				}
			}
		})
	}
}
