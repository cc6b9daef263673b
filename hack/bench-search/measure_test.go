package main

import (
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
	all := []figures{{name: "fast but poor", curves: [2]curve{poor}}, {name: "good", curves: [2]curve{c}}}
	assert.Equal(t, "good", least(all, 0, 0.90, func(f figures) float64 { return f.curves[0].at(0.90).Seconds }).name)
}

func TestRecallCountsEachTruePassageOnceAmongTheFirstTen(t *testing.T) {
	q := queries{Truth: [][]int{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}}
	assert.InDelta(t, 0.15, q.recall([][]int{{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2}, {9, 20, 0}}), 1e-9)
}
