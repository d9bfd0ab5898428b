package testrepos

import (
	"crypto/sha256"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
)

const (
	firstBlock   = 1_000_000
	blocksAnHour = 1800
	gameAddress  = "0x5fbdb2315678afecb367f032d93f642f64180aa3"
)

const gameSource = `{
  "chainId": "31337",
  "contracts": [
    {
      "address": "` + gameAddress + `",
      "startBlock": 1000000,
      "abi": [
        {"type": "event", "name": "Planted", "inputs": [
          {"name": "player", "type": "address", "indexed": true}, {"name": "slot", "type": "uint8"}, {"name": "crop", "type": "uint8"}]},
        {"type": "event", "name": "Harvested", "inputs": [
          {"name": "player", "type": "address", "indexed": true}, {"name": "slot", "type": "uint8"}, {"name": "sacks", "type": "uint8"}]}
      ]
    }
  ]
}
`

// gameBundle takes the processor's version. Its handlers are those of [game.handle].
const gameBundle = `var v=%dn,c=["wheat","carrot","pumpkin"],d=e=>e,n=d([` +
	`{name:"player",id:"account",fields:{gold:{storage:"blob",type:"u256"},harvests:"integer"}},` +
	`{name:"plot",id:["account","slot"],fields:{crop:{storage:"text",enum:c},plantedAt:"integer"},parent:{entity:"player",as:"plots"}},` +
	`{name:"crop",id:"name",fields:{harvests:"integer",sacks:"integer",averageYield:"real"}}]),` +
	`p={entities:n,async onPlanted(s,{args:a,blockNumber:b}){let k={account:a.player};` +
	`await s.get("player",k)||s.set("player",k,{gold:0n,harvests:0}),s.set("plot",{...k,slot:a.slot},{crop:c[a.crop],plantedAt:b})},` +
	`async onHarvested(s,{args:a}){let k={account:a.player},i={...k,slot:a.slot},t=await s.get("plot",i);if(!t)return;` +
	`let o=await s.get("player",k),r=await s.get("crop",{name:t.crop}),h=(r?.harvests??0)+1,y=(r?.sacks??0)+a.sacks;s.delete("plot",i),` +
	`s.set("player",k,{gold:o.gold+BigInt(a.sacks)*10n**18n*(t.crop=="pumpkin"?v:1n),harvests:o.harvests+1}),` +
	`s.set("crop",{name:t.crop},{harvests:h,sacks:y,averageYield:y/h})}},f=()=>p;export{f as createProcessor};` + "\n"

var (
	crops        = []string{"wheat", "carrot", "pumpkin"}
	playerEntity = snapshot.Declaration{Name: "player", ID: []string{"account"}, Fields: []snapshot.Field{
		{Name: "gold", Storage: snapshot.Blob, U256: true}, {Name: "harvests", Storage: snapshot.Integer}}}
	plotEntity = snapshot.Declaration{
		Name:   "plot",
		ID:     []string{"account", "slot"},
		Parent: &snapshot.Parent{Entity: "player", As: "plots"},
		Fields: []snapshot.Field{
			{Name: "crop", Storage: snapshot.Text, Enum: crops},
			{Name: "plantedAt", Storage: snapshot.Integer},
		},
	}
	cropEntity = snapshot.Declaration{Name: "crop", ID: []string{"name"}, Fields: []snapshot.Field{
		{Name: "harvests", Storage: snapshot.Integer},
		{Name: "sacks", Storage: snapshot.Integer},
		{Name: "averageYield", Storage: snapshot.Real},
	}}
)

// The game's events, by their places in gameSource.
const (
	planted = iota
	harvested
)

// A move is one log of the game.
type move struct {
	event, slot int
	player      string
	amount      int64 // the crop that is planted, or the sacks that are harvested
}

// A turn is a block with logs.
type turn struct {
	block format.Block
	moves []move
}

type game struct {
	fold    *Fold
	version int64
	start   time.Time
}

func (g game) time(block int64) time.Time {
	return g.start.Add(time.Duration(block-firstBlock) * (time.Hour / blocksAnHour))
}

func madeUpHash(of ...any) string {
	return fmt.Sprintf("0x%x", sha256.Sum256(fmt.Append(nil, of...)))
}

// turns returns the blocks of one hour, counted from 1. All are final when it ends.
func (g game) turns(hour int) []turn {
	if hour%6 >= 4 {
		return nil
	}
	dice := rand.New(rand.NewPCG(uint64(hour), 0))
	turns := make([]turn, 8)
	for i := range turns {
		number := firstBlock + int64((hour-1)*blocksAnHour+i*200+1+dice.IntN(199))
		turns[i].block = format.Block{
			Number:    number,
			Hash:      madeUpHash("block", number),
			Timestamp: g.time(number).Unix(),
		}
		for range 3 + dice.IntN(4) {
			m := move{event: planted, slot: dice.IntN(3)}
			m.player = madeUpHash("player", dice.IntN(min(3+2*hour, 200)))[:42]
			m.amount = dice.Int64N(3)
			if dice.IntN(5) < 2 {
				m.event, m.amount = harvested, 1+dice.Int64N(20)
			}
			turns[i].moves = append(turns[i].moves, m)
		}
	}
	return turns
}

func (g game) apply(hour int) {
	for _, t := range g.turns(hour) {
		g.fold.Block(t.block)
		for _, m := range t.moves {
			g.handle(m, t.block.Number)
		}
	}
}

func (g game) handle(m move, block int64) {
	f, slot := g.fold, strconv.Itoa(m.slot)
	gold, harvests := make([]byte, 32), int64(0)
	joined := f.Get(playerEntity, []any{m.player}, &gold, &harvests)
	if m.event == planted {
		if !joined {
			f.Put(playerEntity, m.player, gold, harvests)
		}
		f.Put(plotEntity, m.player, slot, crops[m.amount], block)
		return
	}
	var crop string
	if !f.Get(plotEntity, []any{m.player, slot}, &crop, new(any)) {
		return
	}
	price := int64(1)
	if crop == "pumpkin" {
		price = g.version
	}
	pay := new(big.Int).Mul(big.NewInt(m.amount*price), big.NewInt(1e18))
	f.Delete(plotEntity, m.player, slot)
	total := pay.Add(pay, new(big.Int).SetBytes(gold))
	f.Put(playerEntity, m.player, total.FillBytes(gold), harvests+1)
	var times, sacks int64
	f.Get(cropEntity, []any{crop}, &times, &sacks, new(any))
	f.Put(cropEntity, crop, times+1, sacks+m.amount, float64(sacks+m.amount)/float64(times+1))
}

// store appends an hour's logs to the stream. Its first block is reorganised once.
func (g game) store(hour int) {
	for i, t := range g.turns(hour) {
		if i == 0 {
			orphan := turn{t.block, t.moves[:1]}
			orphan.block.Hash = madeUpHash("orphan", t.block.Number)
			g.emit(orphan, false)
			g.emit(orphan, true)
		}
		g.emit(t, false)
	}
}

func (g game) emit(t turn, removed bool) {
	for i, m := range t.moves {
		g.fold.Emit(seed.Event{
			BlockNumber:      t.block.Number,
			BlockHash:        t.block.Hash,
			BlockTimestamp:   &t.block.Timestamp,
			LogIndex:         int64(i),
			TransactionHash:  madeUpHash(t.block.Hash, i),
			TransactionIndex: int64(i),
			Address:          gameAddress,
			Topics:           []string{g.fold.p.Source.Events[m.event].Topic0, fmt.Sprintf("0x%064s", m.player[2:])},
			Data:             fmt.Sprintf("0x%064x%064x", m.slot, m.amount),
			Removed:          removed,
		})
	}
}
