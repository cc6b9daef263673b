//! Runs next-plaid for hack/bench-search, whose engine.go describes the requests.

use std::{error::Error, fs, io, time::Instant};

use ndarray::Array2;
use next_plaid::{IndexConfig, MmapIndex, SearchParameters};
use serde::{Deserialize, Serialize};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
struct Request {
    action: String,
    index: String,
    vectors: String,
    width: usize,
    lengths: Vec<usize>,
    setting: Option<Setting>,
}

#[derive(Deserialize)]
struct Setting {
    n_ivf_probe: usize,
    n_full_scores: usize,
    centroid_score_threshold: Option<f32>,
}

#[derive(Default, Serialize)]
struct Reply {
    seconds: Vec<f64>,
    found: Vec<Vec<i64>>,
}

impl Reply {
    fn timed<T>(&mut self, work: impl FnOnce() -> next_plaid::Result<T>) -> Result<T> {
        let start = Instant::now();
        let result = work()?;
        self.seconds.push(start.elapsed().as_secs_f64());
        Ok(result)
    }
}

fn matrices(request: &Request) -> Result<Vec<Array2<f32>>> {
    let bytes = fs::read(&request.vectors)?;
    let mut values = bytes.as_chunks().0.iter().map(|word| f32::from_le_bytes(*word));
    let matrix = |&rows: &usize| {
        let data = values.by_ref().take(rows * request.width).collect();
        Ok(Array2::from_shape_vec((rows, request.width), data)?)
    };
    request.lengths.iter().map(matrix).collect()
}

fn answer(request: Request, opened: &mut Option<MmapIndex>) -> Result<Reply> {
    let (inputs, mut reply) = (matrices(&request)?, Reply::default());
    let mut parameters = SearchParameters::default();
    if let Some(setting) = request.setting {
        parameters.n_ivf_probe = setting.n_ivf_probe;
        parameters.n_full_scores = setting.n_full_scores;
        parameters.centroid_score_threshold = setting.centroid_score_threshold;
    }
    match (request.action.as_str(), opened.as_ref()) {
        ("build", _) => {
            reply.timed(|| MmapIndex::create_with_kmeans(&inputs, &request.index, &IndexConfig::default()))?;
        }
        ("open", _) => {
            *opened = Some(reply.timed(|| {
                let index = MmapIndex::load(&request.index)?;
                index.search(&inputs[0], &parameters, None)?;
                Ok(index)
            })?);
        }
        ("each", Some(index)) => {
            for query in &inputs {
                let result = reply.timed(|| index.search(query, &parameters, None))?;
                reply.found.push(result.passage_ids);
            }
        }
        ("batch", Some(index)) => {
            let results = reply.timed(|| index.search_batch(&inputs, &parameters, true, None))?;
            reply.found = results.into_iter().map(|result| result.passage_ids).collect();
        }
        (action, _) => return Err(format!("cannot {action} now").into()),
    }
    Ok(reply)
}

fn main() -> Result<()> {
    let mut opened = None;
    for line in io::stdin().lines() {
        let reply = answer(serde_json::from_str(&line?)?, &mut opened)?;
        println!("{}", serde_json::to_string(&reply)?);
    }
    Ok(())
}
