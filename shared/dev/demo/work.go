package main

import (
	"fmt"
	"path/filepath"

	"mcp-servers/shared/dev/workshop"
)

// scriptedAgent stands in for a coding agent. It gets the price wrong until the check has told it so.
const scriptedAgent = `briefing=$(cat)
case "$briefing" in
T001*"went wrong"*) echo 25 >price; echo "Corrected the price to 25." ;;
T003*) echo "Pay $(cat price) for $(cat design)." >checkout; echo "Added the checkout." ;;
T001*) echo free >price; echo "Added the price." ;;
T002*) echo "an A6 card" >design; echo "Drew the card." ;;
esac
`

func workOvernight(s *stage, dir string) {
	binary, err := filepath.Abs(filepath.Join("bin", "mcp-tasks"))
	if s.err != nil || err != nil {
		return
	}
	s.title("mcp-tasks work: a plan becomes checked work on one branch. The agent is a scripted stand-in, not a model")
	w := workshop.New(dir, binary, map[string]string{
		".mcp-tasks/config.yaml": "checks:\n  price: '! grep -sv \"^[0-9]*$\" price'\n" +
			"agents:\n  scripted: [sh, agent.sh]\n",
		"agent.sh": scriptedAgent, "price": "0\n",
	})
	const plan = "- [ ] T001 Add the price\n- [ ] T002 Design the card\n- [ ] T003 Checkout (depends on T001, T002)\n"
	w.Plan(plan)
	fmt.Printf("\n$ mcp-tasks import TODO.md\n%s", plan)
	fmt.Printf("\n$ mcp-tasks work --agent scripted --parallel 2\n%s\n",
		w.Tasks("work", "--agent", "scripted", "--parallel", "2"))
	fmt.Printf("\n$ git log --first-parent --oneline mcp-tasks/work\n%s\n",
		w.Git("log", "--first-parent", "--oneline", "mcp-tasks/work"))
	s.err = w.Err
}
