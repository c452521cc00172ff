package caller

import (
	"context"
	"sync"
)

// Question is something that only a person may answer.
//
// Asking never blocks. The first time, Confirm and AskText return the Question as their error. The handler passes that
// error up, which releases its locks. The toolkit then has the client ask, and runs the handler again from the start,
// with the same arguments; this time the same Confirm or AskText returns the answer.
type Question struct {
	// Key names exactly what the answer is about, such as a file's hash. If it differs on the next run, the person is
	// asked again. It is never shown.
	Key string
	// Message is what the person reads.
	Message string
	// Label stands beside the checkbox or text field.
	Label string
	// Size is how much a yes covers, such as a number of rows. If it has grown much by the next run, the person is
	// asked again.
	Size int64
	// WantsText is set by AskText.
	WantsText bool
}

func (q *Question) Error() string { return "waiting for a person's answer" }

// Answer is what came back from the client. The zero Answer is a no.
type Answer struct {
	Yes  bool
	Text string
}

// Dialogue is what one call has asked and been told, over all the runs of its handler.
type Dialogue struct {
	mu       sync.Mutex
	answered map[string]exchange
	done     map[string]any
}

type exchange struct {
	size   int64
	answer Answer
}

// NewDialogue starts the dialogue of a call.
func NewDialogue() *Dialogue { return &Dialogue{} }

// Record keeps an answer for the handler's next run.
func (d *Dialogue) Record(question *Question, answer Answer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.answered == nil {
		d.answered = map[string]exchange{}
	}
	d.answered[question.Key] = exchange{question.Size, answer}
}

// CanAsk reports whether the client can put a question to a person.
func CanAsk(ctx context.Context) bool { return From(ctx).Dialogue != nil }

// Confirm asks a person for a yes. Anything but an explicit yes is false, and so is a client that cannot ask.
func Confirm(ctx context.Context, question Question) (bool, error) {
	answer, err := ask(ctx, question)
	return answer.Yes, err
}

// AskText asks a person for a text. It is empty if they gave none, or if the client cannot ask.
func AskText(ctx context.Context, question Question) (string, error) {
	question.WantsText = true
	answer, err := ask(ctx, question)
	return answer.Text, err
}

func ask(ctx context.Context, question Question) (Answer, error) {
	d := From(ctx).Dialogue
	if d == nil {
		return Answer{}, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	earlier, asked := d.answered[question.Key]
	if !asked || earlier.answer.Yes && !covers(earlier.size, question.Size) {
		return Answer{}, &question
	}
	return earlier.answer, nil
}

// covers allows for the rows that a live application adds while the person reads: a quarter more, or five.
func covers(approved, now int64) bool { return now <= approved+max(approved/4, 5) }

// Once runs a step that comes before a question and must not be repeated when the handler runs again.
// On later runs of the same call it returns the first result.
func Once[Result any](ctx context.Context, name string, step func() (Result, error)) (Result, error) {
	d := From(ctx).Dialogue
	if d == nil {
		return step()
	}
	d.mu.Lock()
	result, done := d.done[name].(Result)
	d.mu.Unlock()
	if done {
		return result, nil
	}
	result, err := step()
	if err != nil {
		return result, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.done == nil {
		d.done = map[string]any{}
	}
	d.done[name] = result
	return result, nil
}
