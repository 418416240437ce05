import logo from "./logo.svg";

export const Logo = () => <img className="logo" src={logo} alt="Waybill" width={30} height={30} />;
