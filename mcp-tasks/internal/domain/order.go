package domain

import "slices"

// Waves groups tasks so that each depends, among them, only on tasks of earlier groups.
func Waves(ids []int64, links []Link) [][]int64 {
	among := SetOf(ids)
	waiting, dependents := map[int64]int{}, map[int64][]int64{}
	for _, link := range links {
		if among[link.Task] && among[link.On] {
			waiting[link.Task]++
			dependents[link.On] = append(dependents[link.On], link.Task)
		}
	}
	var waves [][]int64
	for wave := slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return waiting[id] > 0 }); len(wave) > 0; {
		slices.Sort(wave)
		waves = append(waves, wave)
		var next []int64
		for _, id := range wave {
			for _, dependent := range dependents[id] {
				if waiting[dependent]--; waiting[dependent] == 0 {
					next = append(next, dependent)
				}
			}
		}
		wave = next
	}
	return waves
}

// StillNeeded finds the doomed tasks that the others depend on, directly or through more of them.
// For each it gives a link from a task that stays.
func StillNeeded(links []Link, doomed map[int64]bool) []Link {
	ofDoomed := map[int64][]Link{}
	var staying, needed []Link
	for _, link := range links {
		switch {
		case link.Parent:
		case doomed[link.Task]:
			ofDoomed[link.Task] = append(ofDoomed[link.Task], link)
		default:
			staying = append(staying, link)
		}
	}
	spared := map[int64]bool{}
	for i := 0; i < len(staying); i++ {
		if link := staying[i]; doomed[link.On] && !spared[link.On] {
			spared[link.On], needed, staying = true, append(needed, link), append(staying, ofDoomed[link.On]...)
		}
	}
	return needed
}
