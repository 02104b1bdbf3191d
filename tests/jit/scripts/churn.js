// Compiles one function after another, and collects each, so that addresses are used again.
// Prints when each ran. Needs --expose-gc and --allow-natives-syntax.
const lines = [];

function turn(number) {
    const made = new Function(`
        function turn${number}(count) {
            let sum = ${number};
            for (let i = 0; i < count; i++) sum = (sum * 31 + i) | 0;
            return sum;
        }
        %PrepareFunctionForOptimization(turn${number});
        turn${number}(9);
        %OptimizeFunctionOnNextCall(turn${number});
        turn${number}(9);
        return turn${number};`)();
    const begin = process.hrtime.bigint();
    made(1000000);
    lines.push(`${number} ${begin} ${process.hrtime.bigint()}`);
}

for (let number = 0; number < 120; number++) {
    turn(number);
    if (number % 10 == 9) gc();
}
console.log(lines.join("\n"));
