package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"unirvqa.io/unirvqa/runtime/answer"
)

// Results gives the answers as the benchmark's own scoring script reads them.
// For our own format, that is OK-VQA's.
func Results(format Format, rows []Row) ([]byte, error) {
	var documents []any
	switch format {
	case InfoSeek:
		for _, row := range rows {
			documents = append(documents, map[string]string{"data_id": row.ID, "prediction": row.Result.Answer})
		}
	case AOKVQA:
		byID := map[string]any{}
		for _, row := range rows {
			byID[row.ID] = map[string]string{"direct_answer": row.Result.Answer}
		}
		documents = []any{byID}
	default:
		list := make([]any, len(rows))
		for i, row := range rows {
			var id any = row.ID
			if n, err := strconv.ParseInt(row.ID, 10, 64); err == nil && fmt.Sprint(n) == row.ID {
				id = n
			}
			list[i] = map[string]any{"question_id": id, "answer": row.Result.Answer}
		}
		documents = []any{list}
	}
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	return file.Bytes(), nil
}

type prediction struct {
	ID       scalar   `json:"id"`
	Answer   *scalar  `json:"answer"`
	Passages []string `json:"passages"`
}

// Score scores answers that were made elsewhere. Each line of the file has an "id",
// an "answer" and, if it retrieved, the texts of its "passages", best first.
func (s *Set) Score(path string) (*Report, error) {
	predictions, err := s.readPredictions(path)
	if err != nil {
		return nil, fmt.Errorf("reading the predictions in %s: %w", path, err)
	}
	var rows []Row
	for _, q := range s.Scored() {
		p := predictions[q.ID]
		if p == nil {
			return nil, q.Blame(fmt.Errorf("%s has no answer to it", path))
		}
		result := &answer.Result{Answer: string(*p.Answer), Retrieved: len(p.Passages) > 0}
		for _, text := range p.Passages {
			result.Passages = append(result.Passages, answer.Passage{Text: text})
		}
		row := newRow(q, result, 0)
		row.Findings = &Findings{Best: p.Passages}
		rows = append(rows, row)
	}
	report := Summarize(rows)
	report.Calibration, report.CalibrationError = nil, nil // predictions state no confidence
	if report.RetrievalRate == 0 {
		report.PRRAt5, report.PRRAt10 = nil, nil
	}
	return report, nil
}

func (s *Set) readPredictions(path string) (map[string]*prediction, error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	predictions := map[string]*prediction{}
	for _, q := range s.Questions {
		predictions[q.ID] = nil
	}
	return predictions, linesOf(data)(func(r row) error {
		p := new(prediction)
		if err := r.decode(p, `"id" and "answer" are strings, and "passages" is a list of strings`); err != nil {
			return err
		}
		switch earlier, asked := predictions[string(p.ID)]; {
		case !asked:
			return fmt.Errorf("no question has the id %q", p.ID)
		case earlier != nil:
			return fmt.Errorf("question %s was answered before", p.ID)
		case p.Answer == nil:
			return errors.New(`"answer" is missing`)
		}
		predictions[string(p.ID)] = p
		return nil
	})
}
