package produce

// Progress is told, now and then, how far a step of a long read has come. A step
// that is reported at all is reported last with done 1, even if it fails.
type Progress func(step string, done float64)

func (p Progress) tell(step string, done float64) {
	if p != nil {
		p(step, done)
	}
}

// A meter reports the progress of a step whose keys ascend to a known one. The zero value is silent.
type meter struct {
	progress Progress
	step     string
	from, to int64
	calls    int
}

const meterEvery = 256

func (m *meter) at(key int64) {
	if m.calls == 0 {
		m.from = key
	}
	m.calls++
	if m.calls%meterEvery == 0 && m.from <= key && key < m.to {
		m.progress.tell(m.step, float64(key-m.from)/float64(m.to-m.from))
	}
}

func (m *meter) finish() {
	if m.calls >= meterEvery {
		m.progress.tell(m.step, 1)
	}
}
