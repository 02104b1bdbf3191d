// modules.js SECONDS
// A program of many small modules, which are compiled as they get hot. Each calls DEPTH others.
const SECONDS = Number(process.argv[2]);
const DEPTH = 12;
const COUNT = 6000;
const modules = [];

function load(number) {
    return new Function("modules", `
        function hash${number}(sum) {
            for (let i = 0; i < ${200 + (number % 7) * 100}; i++) sum = (sum * 31 + i) | 0;
            return sum;
        }
        return function update${number}(depth) {
            const own = hash${number}(depth);
            return depth ? own ^ modules[${(number * 7 + 1) % COUNT}](depth - 1) : own;
        };`)(modules);
}

for (let number = 0; number < COUNT; number++) modules.push(load(number));
for (let turn = 0; process.cpuUsage().user < SECONDS * 1e6; turn++) {
    for (let i = 0; i < 250; i++) modules[(turn * 13) % COUNT](DEPTH);
}
