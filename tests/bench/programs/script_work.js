// A fixed amount of work: it compiles 2,000 small functions, and runs each until it is hot.
const begin = process.hrtime.bigint();
let sum = 0;

for (let number = 0; number < 2000; number++) {
    const step = new Function("x", `return (x * 31 + ${number}) | 0;`);
    for (let i = 0; i < 50000; i++) sum = step(sum);
}
console.log(`sum=${sum} work_ms=${Number(process.hrtime.bigint() - begin) / 1e6}`);
