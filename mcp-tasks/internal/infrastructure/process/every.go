package process

import (
	"context"
	"sync"
	"time"
)

// Every calls do at an interval, beside something that runs long. Stop ends that, and waits for a call under way.
func Every(interval time.Duration, do func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var calling sync.WaitGroup
	calling.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				do()
			}
		}
	})
	return func() {
		cancel()
		calling.Wait()
	}
}
