package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPeerIsComparedAtItsFastestSettingForARecall(t *testing.T) {
	c := curve{{nil, 0.91, 9}, {nil, 0.93, 20}, {nil, 0.50, 1}, {nil, 0.88, 3}, {nil, 0.90, 5}, {nil, 0.89, 6}, {nil, 0.93, 30}}.sorted()
	assert.Equal(t, curve{{nil, 0.88, 3}, {nil, 0.90, 5}, {nil, 0.91, 9}, {nil, 0.93, 20}}, c.promising())
	assert.Equal(t, point{nil, 0.90, 5}, c.at(0.90))
	assert.Equal(t, point{nil, 0.93, 20}, c.at(0.99))

	poor := curve{{nil, 0.4, 1}, {nil, 0.6, 2}}
	assert.Equal(t, poor[1:], poor.promising())
	all := []figures{{build: 1, curves: [2]curve{poor}}, {build: 2, curves: [2]curve{c}}}
	assert.Equal(t, all[1], least(all, 0, 0.90, func(f figures) float64 { return f.curves[0].at(0.90).Seconds }))
}

func TestTheFinalsHaveOurDefaultAndEachSettingNearTheFastest(t *testing.T) {
	with := func(name string) setting { return setting{name: true} }
	both := func(c ...point) figures { return figures{curves: [2]curve{c, c}} }
	our := both(point{nil, 0.96, 1}, point{with("exact"), 0.97, 9})
	peers := []figures{
		both(point{with("short"), 0.89, 1}, point{with("fastest"), 0.90, 3}, point{with("slow"), 0.92, 7}),
		both(point{with("near"), 0.91, 5}, point{with("highest"), 0.93, 20}),
	}
	var got []string
	for _, f := range finalists(&our, peers) {
		if f.size == 0 {
			got = append(got, fmt.Sprint(f.Setting, " ", f.usual))
		}
	}
	assert.Equal(t, []string{"defaults true", "fastest:true true", "near:true true", "highest:true false"}, got)
}

func TestRecallCountsEachTruePassageOnceAmongTheFirstTen(t *testing.T) {
	q := queries{Truth: [][]int{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}}
	assert.InDelta(t, 0.15, q.recall([][]int{{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2}, {9, 20, 0}}), 1e-9)
}
