package eval

import (
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/eval/score"
)

// Report holds a run's scores, each a share from 0 to 1 of all its questions.
type Report struct {
	Questions  int     `json:"questions"`
	ExactMatch float64 `json:"exactMatch"`
	VQAScore   float64 `json:"vqaScore"`
	TokenF1    float64 `json:"tokenF1"`
	// PRR is pseudo-relevance recall: the text of a returned passage contains an
	// accepted answer. A question that retrieved nothing is a miss.
	PRR           float64 `json:"prr"`
	RetrievalRate float64 `json:"retrievalRate"`
	Latency       Latency `json:"latency"`
	// Reused counts the results that came from the journal, with the times they took then.
	Reused int `json:"reused,omitempty"`
	// Rows are in the order of the questions.
	Rows []Row `json:"rows,omitempty"`
}

// Latency is the time that a question took, in milliseconds.
type Latency struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	// Stages has the mean of each stage, over all questions.
	Stages answer.Timings `json:"stages"`
}

// Row is one question and what became of it.
type Row struct {
	ID       string         `json:"id"`
	Question string         `json:"question"`
	Answers  []string       `json:"answers"`
	Result   *answer.Result `json:"result"`
	// Correct says that the answer is an exact match.
	Correct      bool    `json:"correct"`
	Milliseconds float64 `json:"milliseconds"`
}

func newRow(q Question, result *answer.Result, milliseconds float64) Row {
	return Row{q.ID, q.Question, q.Answers, result, q.accepts(result.Answer), milliseconds}
}

// Summarize scores rows, which may come from several runs.
func Summarize(rows []Row) *Report {
	r := &Report{Questions: len(rows), Rows: rows}
	if len(rows) == 0 {
		return r
	}
	mean := func(value func(Row) float64) float64 {
		sum := 0.0
		for _, row := range rows {
			sum += value(row)
		}
		return sum / float64(len(rows))
	}
	share := func(holds func(Row) bool) float64 {
		return mean(func(row Row) float64 {
			if holds(row) {
				return 1
			}
			return 0
		})
	}
	r.ExactMatch = share(func(row Row) bool { return row.Correct })
	r.VQAScore = mean(func(row Row) float64 { return score.VQA(row.Result.Answer, row.Answers) })
	r.TokenF1 = mean(func(row Row) float64 { return score.TokenF1(row.Result.Answer, row.Answers) })
	r.PRR = share(Row.foundEvidence)
	r.RetrievalRate = share(func(row Row) bool { return row.Result.Retrieved })

	times := make([]float64, len(rows))
	for i, row := range rows {
		times[i] = row.Milliseconds
	}
	slices.Sort(times)
	r.Latency = Latency{
		Mean: mean(func(row Row) float64 { return row.Milliseconds }),
		P50:  nearestRank(times, 50),
		P95:  nearestRank(times, 95),
	}
	for i, stage := range stages(&r.Latency.Stages) {
		*stage = mean(func(row Row) float64 { return *stages(&row.Result.Timings)[i] })
	}
	return r
}

func (row Row) foundEvidence() bool {
	return slices.ContainsFunc(row.Result.Passages, func(p answer.Passage) bool {
		return score.PseudoRelevant(p.Text, row.Answers)
	})
}

func stages(t *answer.Timings) []*float64 {
	return []*float64{&t.Photo, &t.Vision, &t.Guess, &t.Link, &t.Query, &t.Search, &t.Read, &t.Total}
}

func nearestRank(sorted []float64, percentile int) float64 {
	return sorted[int(math.Ceil(float64(percentile*len(sorted))/100))-1]
}
